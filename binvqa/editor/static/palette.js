// The objects that can be added: dragged into the scene, clicked, or found by name.

import { get } from "./api.js";
import { $, all, element, follow, isDrag, picture } from "./page.js";
import { pointOf } from "./stage.js";

const MIDDLE = { x: 350, y: 240 }; // where a clicked object lands

const loaded = new Map(); // by whether the scene is a park
let items = [];
let category = "human";
let add;

export async function load(park) {
  if (!loaded.has(park)) loaded.set(park, await get(`palette?park=${park}`));
  items = loaded.get(park);
  $("search").value = "";
  render();
}

/** A search covers every category, and puts an exact name first. */
function listed() {
  const wanted = $("search").value.trim().toLowerCase();
  if (!wanted) return items.filter((item) => item.category === category);
  const found = items.filter((item) => item.label.includes(wanted));
  return found.sort((one, other) => one.label.length - other.label.length);
}

function render() {
  for (const tab of all("[data-category]")) tab.ariaPressed = !$("search").value && tab.dataset.category === category;
  const buttons = listed().map((item) => {
    const onpointerdown = (event) => event.button === 0 && drag(event, item);
    const onclick = (event) => event.detail === 0 && add(item.name, MIDDLE); // by keyboard
    return element("button", { onpointerdown, onclick }, picture(item.picture), item.label);
  });
  $("library").replaceChildren(...buttons);
  if (!buttons.length) $("library").append(element("p", { className: "quiet" }, "This kind of scene has no such object."));
}

function drag(start, item) {
  const ghost = Object.assign(picture(item.picture), { id: "ghost" });
  follow(
    start,
    (event) => {
      ghost.style.translate = `${event.clientX}px ${event.clientY}px`;
      if (isDrag(start, event)) document.body.append(ghost);
    },
    (last) => {
      ghost.remove();
      if (!last) return;
      if (!isDrag(start, last)) add(item.name, MIDDLE);
      else if ($("stage").contains(document.elementFromPoint(last.clientX, last.clientY))) add(item.name, pointOf(last));
    },
  );
}

export function listen(onAdd) {
  add = onAdd;
  for (const tab of all("[data-category]")) {
    tab.onclick = () => {
      category = tab.dataset.category;
      $("search").value = "";
      render();
    };
  }
  $("search").oninput = render;
  $("search").onkeydown = ({ key }) => {
    const [first] = listed();
    if (key === "Enter" && first && $("search").value.trim()) {
      add(first.name, MIDDLE);
      $("search").value = "";
      render();
    } else if (key === "Escape") $("stage").focus();
  };
}
