// Small helpers for the page. Users' words go in as text; only the server's own SVG goes in as markup.

const TOAST_MS = 6000;
const DRAG_PIXELS = 3; // less is a click

export const $ = (id) => document.getElementById(id);
export const all = (selector) => [...document.querySelectorAll(selector)];

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const picture = (svg) => element("span", { className: "picture", innerHTML: svg });

export function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

let toastTimer;

export function toast(message, { problem = false, button } = {}) {
  $("toast").replaceChildren(message, button ?? "");
  $("toast").classList.toggle("problem", problem);
  $("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hideToast, TOAST_MS);
}

export function hideToast() {
  $("toast").hidden = true;
}

/** Follows the pointer that began `event`. `drop` gets the last event, or null if the browser cancelled the drag. */
export function follow(event, move, drop) {
  const listening = new AbortController();
  const on = (type, act) =>
    addEventListener(type, (next) => next.pointerId === event.pointerId && act(next), { signal: listening.signal });
  const end = (last) => {
    listening.abort();
    drop(last);
  };
  on("pointermove", move);
  on("pointerup", end);
  on("pointercancel", () => end(null));
}

export const isDrag = (from, to) => Math.hypot(to.clientX - from.clientX, to.clientY - from.clientY) >= DRAG_PIXELS;

/** A click handler that passes over the second half of a double click. */
export const once = (act) => (event) => event.detail < 2 && act();
