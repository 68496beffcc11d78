// What the bar under the pointer is.

import { element, factList, swatch } from "#timeline/dom.js";
import { formatCount, formatDuration, formatInstant, formatShare, rowTitle } from "#timeline/format.js";

const POINTER_CLEARANCE = 14;

/** Each takes a bar, and the launch on whose clock its panel is. */
const DESCRIPTIONS = {
  row: (row) => [kernelHeading(row.kernel), factList(rowFacts(row))],
  wait: (wait, clock) => [
    element("b", "", `Wait before ${rowTitle(wait.row)}`),
    factList([...timeFacts(wait, clock), ...wait.waits.map(({ cause, time }) => [cause, formatDuration(time)])]),
  ],
  summary: (summary, clock) => [
    element("b", "", `${summary.lane.name}: ${formatShare(summary.busy)} busy`),
    factList([["Kernel in the middle", summary.kernel.name], ...timeFacts(summary, clock)]),
    element("p", "", "A summary of the rows here. Click to see how to get each."),
  ],
  mark: (mark, clock) => [element("b", "", mark.title), factList([...timeFacts(mark, clock), ...mark.facts])],
  busy: ({ coreType, cores, start }, clock) => [
    element(
      "b",
      "",
      `${Number(cores.toFixed(1))} of ${formatCount(coreType.lanes.length, `${coreType.name} core`)} busy`,
    ),
    factList([["At", formatInstant(start, clock)]]),
  ],
};

export function showTooltips(tooltip, view) {
  const hide = () => {
    tooltip.hidden = true;
  };
  const show = (event) => {
    const bar = event.buttons ? undefined : view.barAt(event);
    tooltip.hidden = !bar;
    view.canvas.classList.toggle("on-bar", Boolean(bar) && bar.type !== "busy");
    if (!bar) return;
    tooltip.replaceChildren(...DESCRIPTIONS[bar.type](bar, view.panel.main));
    tooltip.style.left = `${beside(event.clientX, tooltip.offsetWidth, document.documentElement.clientWidth)}px`;
    tooltip.style.top = `${beside(event.clientY, tooltip.offsetHeight, innerHeight)}px`;
  };
  view.canvas.addEventListener("pointermove", show);
  view.canvas.addEventListener("pointerleave", hide);
  view.state.addEventListener("change", hide);
  addEventListener("scroll", hide);
}

/** After the pointer if there is room, and otherwise before it. */
function beside(pointer, size, room) {
  const after = pointer + POINTER_CLEARANCE;
  return after + size <= room ? after : Math.max(0, pointer - POINTER_CLEARANCE - size);
}

function kernelHeading(kernel) {
  return element("b", "", swatch(kernel.colour), kernel.name);
}

function rowFacts(row) {
  const { label, rowCount } = row.task;
  const task = rowCount > 1 ? `${label}, one of its ${formatCount(rowCount, "row")}` : label;
  return [["Task", task], ["Core", row.lane.name], ...timeFacts(row, row.launch)];
}

function timeFacts({ start, end }, clock) {
  return [
    ["Start", formatInstant(start, clock)],
    ["End", formatInstant(end, clock)],
    ["Duration", formatDuration(end - start)],
  ];
}
