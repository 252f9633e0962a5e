// Text reaches the document only as text nodes, so no name is ever read as markup.

const byId = (id) => document.getElementById(id);

// What the reader has picked, by the name of the control. It outlives every refresh.
const picked = new Map();

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...present(children));
  return node;
}

const note = (...children) => el("span", { class: "note" }, children);
const flag = (text) => el("span", { class: "flag" }, text);

// Changes only what differs, so that a refresh keeps focus, selected text and open menus.
function fill(id, ...children) {
  patch(byId(id), el("div", {}, children));
}

function patch(node, wanted) {
  const fresh = [...wanted.childNodes];
  fresh.forEach((child, at) => {
    const old = node.childNodes[at];
    if (!old) node.append(child);
    else if (!old.cloneNode().isEqualNode(child.cloneNode())) old.replaceWith(child);
    else patch(old, child);
  });
  while (node.childNodes.length > fresh.length) node.lastChild.remove();
}

function show(id, isShown) {
  byId(id).hidden = !isShown;
  return Boolean(isShown);
}

// Fills a menu, and gives the item that the reader picked, or else the fallback.
function choose(id, items, keyOf, fallback = items[0], labelOf = keyOf) {
  const item = items.find((each) => keyOf(each) === picked.get(id)) ?? fallback;
  fill(id, items.map((each) => el("option", { value: keyOf(each) }, labelOf(each))));
  if (item && byId(id).value !== keyOf(item)) byId(id).value = keyOf(item);
  return item;
}

function choice(control, value, isChosen, ...children) {
  const attributes = { class: "choice", "data-pick": control, "data-value": value, "aria-pressed": isChosen };
  return el("button", attributes, children);
}

// Gives the first few items, or all once the reader asks, and the button for asking.
function folded(control, items, few, noun) {
  const isOpen = picked.get(control) === "all";
  const attributes = { class: "link more", "data-pick": control, "data-value": isOpen ? "few" : "all" };
  const button = el("button", attributes, isOpen ? "Show fewer" : `Show all ${items.length} ${noun}`);
  return [isOpen ? items : items.slice(0, few), items.length > few && button];
}

function table(headings, rows, wrapping) {
  const cell = (content, at) =>
    el("td", { "data-heading": headings[at], class: at === wrapping ? "wraps" : "" }, content);
  return el("table", {},
    el("thead", {}, el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)))),
    el("tbody", {}, rows.map((row) => el("tr", {}, row.map(cell)))));
}
