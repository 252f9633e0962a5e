// Text reaches the document only as text nodes, so no name is ever read as markup.

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...present(children));
  return node;
}

const note = (...children) => el("span", { class: "note" }, children);
const flag = (text) => el("span", { class: "flag" }, text);
const bold = (...children) => el("b", {}, children);
// A long name may wrap at its own punctuation.
const breakable = (name) => name.split(/(?<=[_/=])/).flatMap((part) => [part, el("wbr", {})]).slice(0, -1);

// Changes only what differs, so that a refresh keeps focus, selected text and open menus.
function fill(id, ...children) {
  patch(byId(id), el("div", {}, children));
}

function patch(node, wanted) {
  const fresh = [...wanted.childNodes];
  fresh.forEach((child, at) => {
    const old = node.childNodes[at];
    if (!old) node.append(child);
    else if (old.nodeName !== child.nodeName) old.replaceWith(child);
    else if (old.nodeType === Node.TEXT_NODE) old.data === child.data || (old.data = child.data);
    else {
      for (const name of old.getAttributeNames()) child.hasAttribute(name) || old.removeAttribute(name);
      for (const { name, value } of child.attributes) old.getAttribute(name) === value || old.setAttribute(name, value);
      patch(old, child);
    }
  });
  while (node.childNodes.length > fresh.length) node.lastChild.remove();
}

function show(id, isShown) {
  byId(id).hidden = !isShown;
  return Boolean(isShown);
}

// The first cell of each row names it, and stays in sight when the table scrolls.
function table(headings, rows) {
  const row = ([name, ...cells]) => el("tr", {}, el("th", { scope: "row" }, name), cells.map((cell) => el("td", {}, cell)));
  return el("div", { class: "scrolls", tabindex: 0 }, el("table", {},
    el("thead", {}, el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)))),
    el("tbody", {}, rows.map(row))));
}
