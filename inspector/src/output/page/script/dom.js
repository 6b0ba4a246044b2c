// The page's elements. Text from a recording or the URL reaches them only through textContent, append and fillText.

/** @type {(id: string) => HTMLElement} */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {(id: string) => HTMLInputElement} Also for a button or a select, which have `value` and `disabled` too. */
const control = (id) => /** @type {HTMLInputElement} */ (element(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} colour */
function swatch(colour) {
  const made = make("i", "swatch");
  made.style.background = colour;
  return made;
}

/** @param {Element} button @param {boolean} isPressed */
function press(button, isPressed) {
  button.setAttribute("aria-pressed", String(isPressed));
}

const TOOLTIP_GAP = 14;
const TOOLTIP_MARGIN = 4;

/** @param {(Node | string)[]} content @param {number} x @param {number} y */
function showTooltip(content, x, y) {
  const tooltip = element("tooltip");
  tooltip.replaceChildren(...content);
  tooltip.hidden = false;
  /** @type {(at: number, size: number, room: number) => string} After the pointer, or else before it. */
  const place = (at, size, room) =>
    `${Math.max(TOOLTIP_MARGIN, at + TOOLTIP_GAP + size < room ? at + TOOLTIP_GAP : at - TOOLTIP_GAP - size)}px`;
  tooltip.style.left = place(x, tooltip.offsetWidth, document.documentElement.clientWidth);
  tooltip.style.top = place(y, tooltip.offsetHeight, innerHeight);
}

function hideTooltip() {
  element("tooltip").hidden = true;
}

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/**
 * Gives the last result again for as long as the arguments stay the same.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...args: Arguments) => Result} work
 * @returns {(...args: Arguments) => Result}
 */
function cached(work) {
  /** @type {{args: Arguments, result: Result} | null} */
  let last = null;
  return (...args) => {
    if (!last?.args.every((arg, at) => arg === args[at])) last = { args, result: work(...args) };
    return last.result;
  };
}
