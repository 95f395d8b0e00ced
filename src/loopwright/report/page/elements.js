// The scripts of this folder are joined into one module, in the order that document.py gives.
// Text reaches the page only as text nodes: the policy forbids every way of parsing it as HTML.

const byId = (id) => document.getElementById(id);

/** `make("p.quiet", {title: "…"}, "text", child, [more])`. `--x` sets a style variable, and `onx` a listener. */
function make(description, ...contents) {
  const [tag, ...classes] = description.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const each of contents.flat(Infinity)) {
    if (each instanceof Node || typeof each === "string") element.append(each);
    else if (each) for (const [key, value] of Object.entries(each)) setAttribute(element, key, value);
  }
  return element;
}

function setAttribute(element, key, value) {
  if (key.startsWith("--")) element.style.setProperty(key, value);
  else if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
  else if (value !== false && value !== undefined) element.setAttribute(key, value === true ? "" : value);
}

/** Replaces the contents. The focus passes to the element with the same `data-key`. */
function fill(element, ...contents) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(make("div", contents));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const section = (heading, ...contents) => make("section", make("h3", heading), contents);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
/** A phrase may start with one of the user's names, which must keep its case. */
const sentence = (text) =>
  text
    .replace(/^(each|its?|the|this|there) /, (word) => word[0].toUpperCase() + word.slice(1))
    .replace(/(?<![.!?])$/, ".");

// Concepts of one family share a hue. Any other name gets one from its letters, clear of the refusals' amber.
const FAMILIES = [
  [218, "gemm gemv ger syrk syr2k symm trmm"],
  [192, "dot axpy spmv"],
  [272, "trsv trsm cholesky lu qr"],
  [322, "stencil convolution"],
  [170, "reduction histogram scan"],
];

function hueOf(concept) {
  const family = FAMILIES.find(([, names]) => names.split(" ").includes(concept));
  return family?.[0] ?? 170 + ([...concept].reduce((sum, letter) => sum * 31 + letter.codePointAt(0), 0) % 170);
}

const conceptChip = (name) => make("span.chip", { "--hue": hueOf(name) }, name);
const refusalChip = (code) => make("span.chip.declined", code);
const statusIcon = (loop) =>
  loop.optimised
    ? make("span.icon.optimised", { role: "img", "aria-label": "optimised" })
    : make("span.icon.declined", { role: "img", "aria-label": "left alone" });
