// What the bar under the pointer is.

import { element, factList, swatch } from "#timeline/dom.js";
import { formatCount, formatDuration, formatInstant, formatShare, taskTitle } from "#timeline/format.js";

const POINTER_CLEARANCE = 14;

const DESCRIPTIONS = {
  row: (row) => [kernelHeading(row.kernel), factList(rowFacts(row))],
  wait: (wait) => [
    element("b", "", `Wait before ${taskTitle(wait.row.task)}`),
    factList([...timeFacts(wait), ...wait.waits.map(({ cause, time }) => [cause, formatDuration(time)])]),
  ],
  summary: (summary) => [
    element("b", "", `${summary.lane.name}: ${formatShare(summary.busy)} busy`),
    factList([["Kernel in the middle", summary.kernel.name], ...timeFacts(summary)]),
    element("p", "", "A summary of the rows here. Click to see how to get each."),
  ],
  mark: (mark) => [element("b", "", mark.title), factList([...timeFacts(mark), ...mark.facts])],
  busy: ({ coreType, cores, start }) => [
    element(
      "b",
      "",
      `${Number(cores.toFixed(1))} of ${formatCount(coreType.lanes.length, `${coreType.name} core`)} busy`,
    ),
    factList([["At", formatInstant(start)]]),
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
    tooltip.replaceChildren(...DESCRIPTIONS[bar.type](bar));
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
  return [["Task", task], ["Core", row.lane.name], ...timeFacts(row)];
}

function timeFacts({ start, end }) {
  return [
    ["Start", formatInstant(start)],
    ["End", formatInstant(end)],
    ["Duration", formatDuration(end - start)],
  ];
}
