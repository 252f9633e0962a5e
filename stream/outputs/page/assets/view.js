// The view is all that the reader has chosen. It is held here alone, and mirrored in the page's address.

const view = {
  chosen: new URLSearchParams(location.hash.slice(1)),
  // What a chosen change or incident shows, unless the reader picks something else.
  evidence: {},
  isPrinting: false,
  get(name) {
    return this.chosen.get(name) ?? this.evidence[name];
  },
};

const isComparison = () => document.body.classList.contains("comparison");

function changed(picks) {
  const chosen = new URLSearchParams(view.chosen);
  for (const [name, value] of Object.entries(picks)) value ? chosen.set(name, value) : chosen.delete(name);
  return chosen;
}

function go(chosen, isNewEntry = true) {
  view.chosen = chosen;
  try {
    history[isNewEntry ? "pushState" : "replaceState"](null, "", `#${chosen}`);
  } catch {
    // A notebook's frame has no address of its own.
  }
}

// A link to this view with some picks changed, or to a whole other view.
function link(picks, attributes, ...children) {
  return el("a", { href: `#${picks instanceof URLSearchParams ? picks : changed(picks)}`, ...attributes }, children);
}

function choice(picks, isChosen, ...children) {
  return link(picks, { class: "choice", "aria-current": isChosen }, children);
}

// Fills the menu with that id, and gives the item that the reader picked, or else the fallback.
function choose(id, items, keyOf, fallback = items[0], labelOf = keyOf, groupOf = () => "") {
  const item = items.find((each) => keyOf(each) === view.get(id)) ?? fallback;
  const options = (some) => some.map((each) => el("option", { value: keyOf(each) }, labelOf(each)));
  fill(id, [...Map.groupBy(items, groupOf)].map(([label, some]) => (label ? el("optgroup", { label }, options(some)) : options(some))));
  if (item && byId(id).value !== keyOf(item)) byId(id).value = keyOf(item);
  return item;
}

// The items whose name holds what is typed in the search box with that id.
function found(id, items, nameOf) {
  const wanted = view.get(id) ?? "";
  if (byId(id).value !== wanted) byId(id).value = wanted;
  return view.isPrinting ? items : items.filter((item) => nameOf(item).toLowerCase().includes(wanted.toLowerCase()));
}

// Gives the first few items, or all once the reader asks or prints, and the link for asking.
function folded(name, items, few, noun) {
  const isOpen = view.isPrinting || view.get(name) === "all";
  const more = link({ [name]: isOpen ? "" : "all" }, { class: "more screen" }, isOpen ? "Show fewer" : `Show all ${items.length} ${noun}`);
  return [isOpen ? items : items.slice(0, few), items.length > few && more];
}
