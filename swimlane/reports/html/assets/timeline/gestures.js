// Zooming and panning by mouse, touch and keyboard.

const LEAST_DRAG = 4; // pixels; anything less is a click
const WHEEL_PIXELS_TO_DOUBLE = 150;
const WHEEL_PIXELS_IN_LINE = 30;
const KEY_PAN = 0.15;
export const ZOOM_STEP = 1.6;

/**
 * Drag pans, and two fingers zoom. With Shift, or on a canvas that `selectsTime`, a drag zooms to its stretch.
 * The plain wheel is left to scroll the page.
 */
export function followPointer(canvas, state, { onClick, selectsTime = false }) {
  const pointers = new Map(); // the x of each pointer that is down, as a share of the width
  let press = null;
  const shareAt = (event) => (event.clientX - canvas.getBoundingClientRect().left) / canvas.clientWidth;
  const timeAt = (event) => state.from + shareAt(event) * state.span;

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, shareAt(event));
    const selects = event.shiftKey || (selectsTime && event.pointerType === "mouse");
    press = { x: event.clientX, time: timeAt(event), selects, isDrag: pointers.size > 1 };
  });

  canvas.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    press.isDrag ||= Math.abs(event.clientX - press.x) >= LEAST_DRAG;
    if (!press.isDrag) return;
    const before = [...pointers.values()];
    pointers.set(event.pointerId, shareAt(event));
    if (press.selects) {
      const time = timeAt(event);
      state.update({ marked: { start: Math.min(press.time, time), end: Math.max(press.time, time) } });
    } else {
      keepUnderPointers(state, before, [...pointers.values()]);
    }
  });

  canvas.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && press.isDrag && press.selects && state.marked) {
      state.show(state.marked);
      state.update({ marked: null });
    }
  });

  canvas.addEventListener("click", (event) => press?.isDrag || event.detail > 1 || onClick?.(event));
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("dblclick", (event) => state.zoom(ZOOM_STEP ** 2, shareAt(event)));
  canvas.addEventListener("wheel", (event) => turnWheel(event, state, shareAt(event)), { passive: false });
}

/** Move the view so that the times that were under one or two pointers still are. */
function keepUnderPointers(state, before, after) {
  if (before.length > 1) {
    const spread = ([first, second]) => Math.max(Math.abs(first - second), 0.01);
    state.zoom(spread(after) / spread(before), before[0]);
  }
  state.pan(before[0] - after[0]);
}

function turnWheel(event, state, anchor) {
  const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_PIXELS_IN_LINE;
  const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (isSideways) {
    state.pan((scale * (event.deltaX || event.deltaY)) / event.target.clientWidth);
  } else if (event.ctrlKey || event.metaKey) {
    state.zoom(2 ** ((-scale * event.deltaY) / WHEEL_PIXELS_TO_DOUBLE), anchor);
  } else {
    return;
  }
  event.preventDefault();
}

/** Perfetto's keys, and the usual ones. `otherKeys` maps further keys to what they do. */
export function followKeys(root, state, otherKeys) {
  const zoomIn = () => state.zoom(ZOOM_STEP);
  const zoomOut = () => state.zoom(1 / ZOOM_STEP);
  const left = () => state.pan(-KEY_PAN);
  const right = () => state.pan(KEY_PAN);
  const actions = {
    w: zoomIn,
    "+": zoomIn,
    "=": zoomIn,
    s: zoomOut,
    "-": zoomOut,
    a: left,
    ArrowLeft: left,
    d: right,
    ArrowRight: right,
    0: () => state.show(state.home),
    f: () => state.selected && state.frame(state.selected.task, 0.5),
    Escape: () => state.clear(),
    ...otherKeys,
  };
  root.addEventListener("keydown", (event) => {
    const isForControl = event.key === "Enter" ? event.target !== root : event.target.matches("input");
    const isForBrowser = isForControl || event.ctrlKey || event.metaKey || event.altKey;
    if (isForBrowser || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  });
}
