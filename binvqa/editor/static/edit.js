// The edit screen. Each action goes to the server, which stores it and answers with the scene as it then is.

import { inTurn, isBusy, post } from "./api.js";
import { $, all, counted, element, hideToast, once, picture, toast } from "./page.js";
import * as palette from "./palette.js";
import * as stage from "./stage.js";

const LONG_QUESTION = 70; // characters, past which it is set smaller
const STEP = { near: 4, far: 24 }; // pixels
const TURN = { near: Math.PI / 24, far: Math.PI / 6 };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEYS = { f: "flip", c: "copy", "+": "larger", "=": "larger", "-": "smaller", Delete: "remove", Backspace: "remove" };
const ON_SCENE = ["undo", "redo", "reset", "add", "accept"]; // the other actions need a selected object
const KEEP_CHOICES = ["move", "larger", "smaller"];

let view = { task: null }; // as the server last gave it
let selected = null; // an index into view.objects
let limb = null; // an index into that object's limbs, which the arrow keys then turn

const claim = () => ({ task: view.task, revision: view.revision });
const chosen = () => view.objects[selected];

export async function open() {
  view = await post("edit/next");
  [selected, limb] = [null, null];
  if (view.task === null) {
    $("forget-skips").hidden = !view.skipped;
    $("forget-skips").textContent = `Bring back the ${counted(view.skipped, "question")} that I skipped`;
  } else {
    $("question").textContent = view.question;
    $("question").classList.toggle("long", view.question.length > LONG_QUESTION);
    for (const id of ["answer", "target"]) $(id).textContent = $(id).dataset.answer = view[id];
    stage.draw("original", view.original, view.area);
    $("edit-notice").textContent = view.notice;
    showTray("inspector");
    render();
    await loadChoices();
    await palette.load(view.park);
  }
  $("task").hidden = view.task === null;
  $("no-task").hidden = view.task !== null;
}

function render() {
  stage.draw("scene", view.picture, view.area);
  const changes = view.changes.map((change) => element("li", {}, change));
  $("changes").replaceChildren(...changes);
  $("change-count").textContent = changes.length || "none yet";
  const options = view.objects.map((object, index) => new Option(object.label, index));
  options.sort((one, other) => one.text.localeCompare(other.text));
  $("objects").replaceChildren(new Option("Select an object", ""), ...options);
  renderSelection();
}

function renderSelection() {
  const object = chosen();
  stage.mark(object, selected, limb);
  $("objects").value = selected ?? "";
  $("hint").textContent = hint(object);
  const can = { ...view.can, reset: view.changes.length > 0, ...object?.can };
  for (const button of all("[data-action]")) button.disabled = !(can[button.dataset.action] ?? object);
}

function hint(object) {
  if (!object) return "Drag an object in the scene, or click one to change it.";
  if (limb !== null) return `The arrow keys turn the ${object.limbs[limb].name}. Esc lets go.`;
  if (object.limbs.length) return "Drag a dot to move a limb, or pick an expression or a posture.";
  return object.look.count > 1 ? `Drag it, or pick another ${object.look.name}.` : "Drag it, or use the buttons above.";
}

function showTray(id) {
  for (const part of $("tray").children) part.hidden = part.id !== id;
}

function choice(title, svg, onclick, ariaPressed = null) {
  return element("button", { title, ariaLabel: title, ariaPressed, onclick }, picture(svg));
}

/** The selected object's looks and postures. With nothing selected, all the objects, since some may be hidden. */
async function loadChoices() {
  const object = chosen();
  if (!object) {
    const pick = (its, index) => choice(its.label, stage.cutOut(its, index), () => select(() => index));
    return $("choices").replaceChildren(...view.objects.map(pick));
  }
  const { looks, postures } = await post("edit/choices", { ...claim(), action: { object: selected } });
  const { name, value: current } = object.look;
  $("choices").replaceChildren(
    ...looks.map((svg, value) => choice(`${name} ${value + 1}`, svg, () => act({ kind: "look", value }), value === current)),
    element("span", { className: "gap" }),
    ...Object.entries(postures).map(([value, svg]) => choice(value, svg, () => act({ kind: "posture", value }))),
  );
}

/** `which` gives the index when its turn comes. */
function select(which) {
  inTurn(async () => {
    const index = which();
    showTray("inspector");
    const isNew = index !== selected;
    [selected, limb] = [index, null];
    renderSelection();
    if (isNew) await loadChoices();
  });
}

async function apply(action) {
  if (!ON_SCENE.includes(action.kind)) {
    if (selected === null) return;
    action = { object: selected, ...action };
  }
  let next;
  try {
    next = await post("edit/act", { ...claim(), action });
  } catch (error) {
    render(); // puts back what was dragged
    throw error;
  }
  const isTravel = ["undo", "redo"].includes(action.kind) && next.objects.length === view.objects.length;
  view = { ...view, ...next };
  if (!isTravel) selected = next.selected;
  if (action.kind !== "turn") limb = null;
  hideToast();
  render();
  if (!KEEP_CHOICES.includes(action.kind)) await loadChoices();
}

function act(action) {
  inTurn(() => apply(action));
  $("stage").focus({ preventScroll: true });
}

function suggest() {
  inTurn(async () => {
    showTray("suggestions");
    $("suggestions").replaceChildren(element("p", { className: "quiet" }, "Looking for small edits …"));
    const found = await post("edit/suggest", claim()).catch((error) => {
      showTray("inspector");
      throw error;
    });
    const cards = found.map(({ picture: svg, changes }, suggestion) => {
      const words = element("span", {}, element("kbd", {}, suggestion + 1), ` ${changes.join("; ")}`);
      const onclick = () => act({ kind: "accept", suggestion });
      return element("button", { title: changes.join("\n"), onclick }, picture(svg), words);
    });
    const note = cards.length
      ? "Try one, and judge it yourself: the model can be wrong. Each starts from the original."
      : "The model found no small edit that turns its answer. You may well find one.";
    $("suggestions").replaceChildren(element("p", { className: "quiet" }, note), ...cards);
  });
}

/** Ends the task that is on the screen now; a second click must not end the next one. */
function end(how, message) {
  const task = view.task;
  inTurn(async () => {
    if (task !== view.task) return;
    await post(`edit/${how}`, claim());
    await open();
    $("stage").focus({ preventScroll: true });
    const onclick = () => thenOpen("edit/take-back", { task });
    if (message) toast(message, { button: element("button", { onclick }, "Take it back") });
    else hideToast();
  });
}

function thenOpen(path, body) {
  inTurn(async () => {
    hideToast();
    await post(path, body);
    await open();
  });
}

const submit = () => end("submit", "Your scene is stored, and goes to the voters.");

/** The next index in a ring of `count`, starting from none. */
function cycled(index, count, backwards) {
  if (!count) return null;
  if (index === null) return backwards ? count - 1 : 0;
  return (index + (backwards ? count - 1 : 1)) % count;
}

function nudge([dx, dy], reach) {
  if (limb === null) return apply({ kind: "move", dx: dx * STEP[reach], dy: dy * STEP[reach] });
  return apply({ kind: "turn", part: chosen().limbs[limb].part, radians: (dx + dy) * TURN[reach] });
}

function nextLook(backwards) {
  const look = chosen()?.look;
  return look && apply({ kind: "look", value: cycled(look.value, look.count, backwards) });
}

function nextLimb(backwards) {
  limb = cycled(limb, chosen()?.limbs.length, backwards);
  renderSelection();
}

function commandFor({ key: typed, shiftKey, ctrlKey, metaKey }) {
  const key = typed.length === 1 ? typed.toLowerCase() : typed;
  if (ctrlKey || metaKey) {
    return { z: () => act({ kind: shiftKey ? "redo" : "undo" }), y: () => act({ kind: "redo" }), Enter: submit }[key];
  }
  if (key in ARROWS) return () => inTurn(() => nudge(ARROWS[key], shiftKey ? "far" : "near"));
  if (key in KEYS) return () => act({ kind: KEYS[key] });
  if (["1", "2", "3"].includes(key)) return () => inTurn(() => all("#suggestions:not([hidden]) button")[key - 1]?.click());
  return {
    n: () => select(() => cycled(selected, view.objects.length, shiftKey)),
    Escape: () => select(() => (limb === null ? null : selected)),
    e: () => inTurn(() => nextLook(shiftKey)),
    l: () => inTurn(() => nextLimb(shiftKey)),
    s: () => $("suggest").hidden || suggest(),
    "/": () => $("search").focus(),
  }[key];
}

/** Whether the key was one of ours. A key that is held down never runs ahead of the server. */
export function press(event) {
  const command = view.task !== null && commandFor(event);
  if (command && !(event.repeat && isBusy())) command();
  return Boolean(command);
}

stage.listen({
  select: (index) => select(() => index),
  act,
  preview: (action) => post("edit/preview", { ...claim(), action }),
});
palette.listen((name, { x, y }) => {
  showTray("inspector");
  act({ kind: "add", name, x, y });
});
for (const button of all("[data-action]")) button.onclick = () => act({ kind: button.dataset.action });
$("objects").onchange = ({ target: { value } }) => {
  select(() => (value === "" ? null : Number(value)));
  $("stage").focus({ preventScroll: true });
};
$("suggest").onclick = suggest;
$("submit").onclick = once(submit);
$("skip").onclick = once(() => end("skip"));
$("impossible").onclick = once(() => end("impossible", "That question is marked as not possible."));
$("forget-skips").onclick = () => thenOpen("edit/forget-skips");
