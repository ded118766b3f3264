// Builds elements, and changes the page in place. Text only ever becomes a text node, so it cannot become markup.

const SVG_TAGS = new Set(["svg", "g", "path", "line", "circle", "text", "title"]);
const EVENTS = ["click", "input", "submit"];

/** @typedef {(event: Event) => void} Handler */
/** @typedef {Record<string, string | number | boolean | null | undefined | Handler>} Attributes */

/** @type {WeakMap<Node, Attributes>} */
const given = new WeakMap();

/**
 * An element such as `h("a.quiet", {href}, "text")`. `key` tells it from its siblings, and `click`, `input` and `submit` are handlers.
 * @param {string} selector
 * @param {Attributes | null} attributes
 * @param {Child[]} children
 * @returns {Element}
 */
export function h(selector, attributes, ...children) {
  const [tag = "div", ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.append(...nodes(children));
  assign(element, { class: classes.join(" ") || null, ...attributes });
  return element;
}

/**
 * Makes `parent` show `content`. Elements that are there stay, and so keep their focus and whether they are unfolded.
 * @param {Element} parent
 * @param {Child} content
 */
export function show(parent, content) {
  const keyOf = (/** @type {Node} */ node) => `${node.nodeName} ${given.get(node)?.key ?? ""}`;
  const spare = Map.groupBy(parent.childNodes, keyOf);
  const pairs = nodes([content]).map((wanted) => ({ wanted, kept: spare.get(keyOf(wanted))?.shift() }));
  for (const left of [...spare.values()].flat()) left.remove();
  const focused = document.activeElement;
  pairs.forEach(({ wanted, kept }, index) => {
    if (kept instanceof Element) {
      show(kept, [...wanted.childNodes]);
      assign(kept, given.get(wanted) ?? {});
    } else if (kept && kept.nodeValue !== wanted.nodeValue) {
      kept.nodeValue = wanted.nodeValue;
    }
    const present = parent.childNodes[index] ?? null;
    if (present !== (kept ?? wanted)) parent.insertBefore(kept ?? wanted, present);
  });
  // Moving a row takes the focus from it.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/**
 * @param {Child[]} children
 * @returns {Node[]}
 */
function nodes(children) {
  return children.flatMap((child) => {
    if (Array.isArray(child)) return nodes(child);
    if (child === false || child === null || child === undefined || child === "") return [];
    return [child instanceof Node ? child : document.createTextNode(String(child))];
  });
}

/**
 * @param {Element} element
 * @param {Attributes} attributes
 */
function assign(element, attributes) {
  const earlier = given.get(element) ?? {};
  given.set(element, attributes);
  for (const name of Object.keys({ ...earlier, ...attributes })) {
    const value = attributes[name];
    if (name === "key" || EVENTS.includes(name)) continue;
    if (name === "checked" || (name === "value" && element.matches("input, select"))) {
      if (Reflect.get(element, name) !== value) Reflect.set(element, name, value ?? "");
    } else if (value !== earlier[name]) {
      if (value === false || value === null || value === undefined) element.removeAttribute(name);
      else element.setAttribute(name, value === true ? "" : String(value));
    }
  }
}

for (const type of EVENTS) {
  document.addEventListener(type, (event) => {
    if (type === "submit") event.preventDefault();
    const handler = event
      .composedPath()
      .map((it) => it instanceof Node && given.get(it)?.[type])
      .find(Boolean);
    if (typeof handler === "function") handler(event);
  });
}

/** @param {Event} event */
export const typed = (event) => /** @type {HTMLInputElement} */ (event.target).value;

/** Asks for the page to be drawn again. */
export const redraw = () => window.dispatchEvent(new Event("redraw"));
