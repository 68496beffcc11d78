// Mouse, touch, keys and buttons, turned into moves of the viewport.

const ZOOM_STEP = 1.5;
const PAN_STEP_PX = 80;
const CLICK_SLACK_PX = 4;
const WHEEL_PX_FOR_E = 400; // so much scrolling zooms by a factor of e

/** `onClick` gets the element of a press that was no drag. */
export function steer(viewport, canvas, onClick) {
  followPointers(viewport, canvas, onClick);
  followKeys(viewport);
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      viewport.zoom(Math.exp(-event.deltaY / WHEEL_PX_FOR_E), event);
    },
    { passive: false },
  );
  canvas.addEventListener("dblclick", () => viewport.fit());
  document.getElementById("zoom-in").addEventListener("click", () => viewport.zoom(ZOOM_STEP));
  document.getElementById("zoom-out").addEventListener("click", () => viewport.zoom(1 / ZOOM_STEP));
  document.getElementById("fit").addEventListener("click", () => viewport.fit());
}

function followPointers(viewport, canvas, onClick) {
  const held = new Map(); // the last event of each pointer that is down
  let press = null; // while it may still become a click

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    press = held.size ? null : event;
    held.set(event.pointerId, event);
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const last = held.get(event.pointerId);
    if (!last) return;
    if (press && distance(press, event) > CLICK_SLACK_PX) press = null;
    const otherFinger = [...held.values()].find((each) => each !== last);
    if (!otherFinger) viewport.pan(event.x - last.x, event.y - last.y);
    else viewport.zoom(distance(event, otherFinger) / (distance(last, otherFinger) || 1), otherFinger);
    held.set(event.pointerId, event);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (held.delete(event.pointerId) && press) onClick(press.target);
  });
  canvas.addEventListener("pointercancel", (event) => held.delete(event.pointerId));
}

function followKeys(viewport) {
  const actions = {
    ArrowLeft: () => viewport.pan(PAN_STEP_PX, 0),
    ArrowRight: () => viewport.pan(-PAN_STEP_PX, 0),
    ArrowUp: () => viewport.pan(0, PAN_STEP_PX),
    ArrowDown: () => viewport.pan(0, -PAN_STEP_PX),
    "+": () => viewport.zoom(ZOOM_STEP),
    "=": () => viewport.zoom(ZOOM_STEP),
    "-": () => viewport.zoom(1 / ZOOM_STEP),
    0: () => viewport.fit(),
  };
  document.addEventListener("keydown", (event) => {
    const isForBrowser = event.ctrlKey || event.metaKey || event.altKey;
    if (isForBrowser || event.target.matches("input") || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  });
}

function distance(one, other) {
  return Math.hypot(one.x - other.x, one.y - other.y);
}
