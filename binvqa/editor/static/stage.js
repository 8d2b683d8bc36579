// The scene under the pointer: picking objects, and dragging them and their limbs.

import { $, follow, isDrag, shape } from "./page.js";

const MARGIN = 4; // between an object and its frame, in the scene's pixels
const HANDLE_RADIUS = 4.5;

const groupOf = (index) => $("scene").querySelector(`[data-index="${index}"]`);

const viewBox = ({ left, top, right, bottom }) => `${left} ${top} ${right - left} ${bottom - top}`;

/** The area that is shown stays the same throughout a task, so that nothing jumps when an object is dropped. */
export function draw(id, svg, area) {
  $(id).innerHTML = svg;
  for (const shown of [$(id).firstChild, $("overlay")]) shown.setAttribute("viewBox", viewBox(area));
}

/** One object of the scene by itself, as SVG. */
export function cutOut(object, index) {
  const svg = shape("svg", { viewBox: viewBox(object.box) });
  svg.append(groupOf(index).cloneNode(true));
  return svg.outerHTML;
}

/** Frames the selected object, and puts a handle on each of its limbs. */
export function mark(object, index, activeLimb = null) {
  if (!object) return $("overlay").replaceChildren();
  const { left, top, right, bottom } = object.box;
  const [width, height] = [right - left + 2 * MARGIN, bottom - top + 2 * MARGIN];
  const marks = shape("g", { "data-index": index });
  const frame = { x: left - MARGIN, y: top - MARGIN, width, height, rx: MARGIN };
  // The grip is a wider, unseen frame, by which an object can be dragged out from behind another.
  marks.append(shape("rect", { class: "frame", ...frame }), shape("rect", { class: "grip", ...frame }));
  object.limbs.forEach((limb, number) => {
    const kind = number === activeLimb ? "handle active" : "handle";
    marks.append(shape("circle", { class: kind, cx: limb.tip_x, cy: limb.tip_y, r: HANDLE_RADIUS, "data-part": limb.part }));
  });
  $("overlay").replaceChildren(marks);
}

/** Where a pointer event is, in the scene's pixels. */
export function pointOf({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform($("overlay").getScreenCTM().inverse());
  return { x, y };
}

export function listen(editor) {
  addEventListener("dragstart", (event) => event.preventDefault()); // a browser would drag the art as a file
  $("stage").onpointerdown = (event) => {
    if (event.button !== 0) return;
    const group = event.target.closest("[data-index]");
    const index = group ? Number(group.dataset.index) : null;
    if (event.target.dataset.part) return dragLimb(editor, event, index, event.target.dataset.part);
    editor.select(index);
    if (group) dragObject(editor, event, index);
  };
}

function dragObject(editor, start, index) {
  const from = pointOf(start);
  const offset = (event) => ({ dx: pointOf(event).x - from.x, dy: pointOf(event).y - from.y });
  const shift = ({ dx, dy }) => {
    for (const group of [groupOf(index), $("overlay").firstChild]) group?.setAttribute("transform", `translate(${dx} ${dy})`);
  };
  follow(
    start,
    (event) => shift(offset(event)),
    (last) => {
      if (last && isDrag(start, last)) editor.act({ kind: "move", object: index, ...offset(last) });
      else shift({ dx: 0, dy: 0 });
    },
  );
}

/** The server draws each new pose. One drawing is asked for at a time, for wherever the pointer is by then. */
function dragLimb(editor, start, index, part) {
  const action = (event) => ({ kind: "point", object: index, part, ...pointOf(event) });
  let latest = null;
  let drawing = false;
  let dropped = false;

  async function redraw() {
    drawing = true;
    let drawn;
    while (drawn !== latest && !dropped) {
      drawn = latest;
      const person = await editor.preview(action(drawn)).catch(() => null); // the drop will tell of any trouble
      if (person && !dropped) {
        groupOf(index).outerHTML = person.picture;
        mark(person, index);
      }
    }
    drawing = false;
  }

  follow(
    start,
    (event) => {
      if (latest || isDrag(start, event)) latest = event;
      if (latest && !drawing) redraw();
    },
    (last) => {
      dropped = true;
      if (latest) editor.act(action(last ?? latest));
    },
  );
}
