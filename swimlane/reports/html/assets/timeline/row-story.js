// What the card tells of a row: why it started then, its task's blocks, its counters, and its task's neighbours.

import { button, element, factList, swatch } from "#timeline/dom.js";
import { formatCount, formatDuration, formatInstant, rowTitle } from "#timeline/format.js";
import { firstRowOf, lastRowOf, totalWait } from "#timeline/model.js";

const LISTED_TASKS = 50;
const MOST_COLUMNS = 120; // of blocks; more would be under two pixels wide

export function outlineOf(row) {
  const { rowCount, slack } = row.task;
  const facts = [row.lane.name, `${formatDuration(row.end - row.start)} from ${formatInstant(row.start, row.launch)}`];
  if (rowCount > 1) facts.push(`one of ${formatCount(rowCount, "row")}`);
  if (row.isOnPath) facts.push("on the critical path");
  else if (slack !== null) facts.push(`its task has ${formatDuration(slack)} of slack`);
  if (row.notes.source) facts.push(`written at ${row.notes.source}`);
  return facts.join(" · ");
}

/** The card's columns. `goTo` selects another row. */
export function* partsOf(row, goTo) {
  const { task, launch } = row;
  yield part("why", "Why it started then", reasons(row, goTo));
  if (task.rows.length > 1) yield part("blocks", "Its task's blocks, the longest first", blocks(row, goTo));
  if (row.notes.counters) yield part("counters", "Counters", counters(row));
  if (!launch.hasGraph) return;
  const latestFirst = task.producers.toSorted((a, b) => b.isTimed - a.isTimed || b.end - a.end);
  const earliestFirst = task.consumers.toSorted((a, b) => b.isTimed - a.isTimed || a.start - b.start);
  yield neighbours("producer", latestFirst.map(asProducer), goTo);
  yield neighbours("consumer", earliestFirst.map(asConsumer), goTo);
}

function part(className, title, content) {
  return element("div", className, element("h4", "", title), ...content);
}

/** A task has many rows, and a MIX task several kernels. A producer counts by its last row, a consumer by its first. */
function asProducer(task) {
  return { task, kernel: task.lastKernel, row: lastRowOf(task), when: `until ${formatInstant(task.end, task.launch)}` };
}

function asConsumer(task) {
  return {
    task,
    kernel: task.firstKernel,
    row: firstRowOf(task),
    when: `from ${formatInstant(task.start, task.launch)}`,
  };
}

/** Plain text for a row that is not on the page. */
function link(neighbour, goTo) {
  return neighbour.row ? button("link", () => goTo(neighbour.row), rowTitle(neighbour)) : rowTitle(neighbour);
}

function* reasons(row, goTo) {
  const { task, launch, lane } = row;
  if (!launch.hasAllRows) {
    yield element("p", "doubt", "Rows are missing from the capture, so it cannot tell what held this one.");
    return;
  }
  const waited = formatDuration(totalWait(row.waits));
  if (!launch.hasGraph) {
    yield element("p", "", `Without deps.json, its producers are unknown. Its core idled ${waited} before it.`);
  } else if (task.lastProducer) {
    const producer = asProducer(task.lastProducer);
    yield element(
      "p",
      "",
      "Its last producer ",
      link(producer, goTo),
      ` ended at ${formatInstant(producer.task.end, launch)}. It started ${waited} later.`,
    );
  } else {
    yield element("p", "", `No producer that the capture shows held it. It started ${waited} after the run began.`);
  }
  yield factList(row.waits.map(({ cause, time }) => [cause, formatDuration(time)]));
  if (launch.hasGraph && !task.hasKnownPast) {
    yield element("p", "doubt", "Rows or edges are missing or in doubt, so something else may have held it.");
  } else if (row.isStaged) {
    yield element("p", "", "It was staged: dispatched early, to wait on its core.");
  }
  const before = lane.bars[lane.bars.indexOf(row) - 1];
  if (before?.type === "row" && before.launch === launch) {
    const until = `, until ${formatInstant(before.end, launch)}.`;
    yield element("p", "", "Before it on its core: ", link({ ...before, row: before }, goTo), until);
  }
}

/** A column for each row, as tall as the row is long. The kernels of a MIX task have a chart each, to one scale. */
function* blocks(selected, goTo) {
  const { rows, rowCount } = selected.task;
  const lengthOf = (row) => row.end - row.start;
  const longestFirst = rows.toSorted((a, b) => lengthOf(b) - lengthOf(a));
  const column = (row) => {
    const node = button("", () => goTo(row));
    node.style.height = `${(100 * lengthOf(row)) / lengthOf(longestFirst[0])}%`;
    node.style.background = row === selected ? "var(--ink)" : row.kernel.colour;
    node.title = `${row.lane.name}: ${formatDuration(lengthOf(row))}`;
    node.tabIndex = -1;
    return node;
  };
  for (const kernel of new Set(longestFirst.map((row) => row.kernel))) {
    const own = longestFirst.filter((row) => row.kernel === kernel);
    const every = Math.ceil(own.length / MOST_COLUMNS);
    const median = (lengthOf(own[(own.length - 1) >> 1]) + lengthOf(own[own.length >> 1])) / 2;
    const [most, middle, least] = [lengthOf(own[0]), median, lengthOf(own.at(-1))].map(formatDuration);
    const lengths = own.length > 1 ? `${least} to ${most}, median ${middle}` : most;
    yield element("div", "columns", ...own.filter((row, at) => at % every === 0 || row === selected).map(column));
    yield element("p", "", swatch(kernel.colour), `${kernel.name}: ${formatCount(own.length, "row")}, ${lengths}`);
  }
  if (rows.length < rowCount) yield element("p", "doubt", `The page holds ${rows.length} of its ${rowCount} rows.`);
}

function counters(row) {
  const counts = row.counters.map(({ name, count }) => [name, count.toLocaleString("en")]);
  return [element("p", "", row.notes.counters), factList(counts)];
}

function neighbours(noun, all, goTo) {
  const line = (each) =>
    element("li", "", link(each, goTo), element("span", "", each.task.isTimed ? each.when : "no row"));
  const list = element("ul", "", ...all.slice(0, LISTED_TASKS).map(line));
  if (all.length > LISTED_TASKS) list.append(element("li", "", `and ${all.length - LISTED_TASKS} more`));
  return part(`${noun}s`, formatCount(all.length, noun), [list]);
}
