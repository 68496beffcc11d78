// The columns that `timeline/packing.py` packs into the page, as linked objects with times on the page's axis.
//
// A panel is one chip of one run. Its lanes hold bars, and each bar has a `type`:
//   row      a kernel on a core; those of the critical path are in its lane too
//   wait     a wait on the critical path
//   summary  many rows, where the run is long
//   mark     a stage, a layer or a shift
// All but marks also say which share of their time is `busy`, and which is `waiting` on the path.

import { Lane } from "#timeline/lane.js";

const MISSING = -1;

export async function loadModel(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const panels = data.panels.map((panel) => buildPanel(panel, data));
  const launches = panels.flatMap((panel) => panel.launches);
  return {
    kernels: data.kernels,
    panels,
    launches,
    described: panels.find((panel) => panel.isDescribed && panel.side === "recorded")?.main ?? panels[0].main,
    tasks: launches.filter((launch) => launch.panel.side !== "predicted").flatMap((launch) => launch.tasks),
    hasPath: launches.some((launch) => launch.hasGraph && launch.hasAllRows),
    isSummarised: launches.some((launch) => launch.summarised.length),
  };
}

function buildPanel(source, data) {
  const panel = {
    title: source.title,
    notes: source.notes,
    rank: source.rank,
    side: source.side,
    isDescribed: source.isDescribed,
    shortcuts: source.shortcuts,
    bands: source.bands.map(buildBand),
    path: new Lane("Critical path"),
    cores: new Map(source.coreTypes.flatMap((type) => type.cores).map((name) => [name, new Lane(name)])),
  };
  panel.coreTypes = source.coreTypes.map((type) => ({
    ...type,
    lanes: type.cores.map((name) => panel.cores.get(name)),
  }));
  panel.launches = source.launches.map((launch) => buildLaunch(launch, panel, data));
  panel.main = panel.launches[source.mainLaunch];
  panel.window = source.window && onAxis(source.window, panel.main);
  for (const lane of [panel.path, ...panel.cores.values()]) lane.sort();
  return panel;
}

function onAxis([start, end], { offset }) {
  return { start: start + offset, end: end + offset };
}

function buildBand(band) {
  const lane = new Lane(band.name);
  lane.bars = band.marks.map((mark) => ({ type: "mark", ...mark }));
  return lane.sort();
}

function buildLaunch(source, panel, data) {
  const launch = {
    panel,
    number: source.number,
    offset: source.offset,
    start: source.start + source.offset,
    end: source.end + source.offset,
    hasGraph: source.hasGraph,
    hasAllRows: source.hasAllRows,
    summarised: (source.summary?.stretches ?? []).map((stretch) => onAxis(stretch, source)),
    arguments: source.arguments,
  };
  launch.tasks = buildTasks(source.detail, launch, data);
  const rows = buildRows(source, launch, data);
  addPath(source.detail.path, rows, launch, data);
  if (source.summary) addSummaries(source.summary, launch, data);
  return launch;
}

function buildTasks({ tasks, edges }, launch, data) {
  const starts = runningTotals(tasks.startStep);
  const built = tasks.label.map((label, at) => {
    const isTimed = tasks.rowCount[at] > 0;
    const kernelOf = (column) => (isTimed ? data.kernels[column[at]] : { name: data.taskKinds[tasks.kind[at]] });
    return {
      launch,
      label,
      firstKernel: kernelOf(tasks.firstKernel),
      lastKernel: kernelOf(tasks.lastKernel),
      isTimed,
      start: starts[at] + launch.offset,
      end: starts[at] + tasks.duration[at] + launch.offset,
      rowCount: tasks.rowCount[at],
      slack: tasks.slack[at] === MISSING ? null : tasks.slack[at],
      hasKnownPast: tasks.hasKnownPast[at],
      rows: [], // empty for a task in a summarised stretch
      producers: [],
      consumers: [],
    };
  });
  built.forEach((task, at) => {
    task.lastProducer = tasks.lastProducerStep[at] ? built[at + tasks.lastProducerStep[at]] : null;
  });
  runningTotals(edges.producerStep).forEach((producer, at) => {
    const consumer = producer + edges.consumerStep[at];
    built[producer].consumers.push(built[consumer]);
    built[consumer].producers.push(built[producer]);
  });
  return built;
}

function buildRows({ detail: { rows, cores }, kernelNotes }, launch, data) {
  const counters = Object.entries(rows.counters);
  const tasks = runningTotals(rows.taskStep);
  return runningTotals(rows.startStep).map((start, at) => {
    const row = {
      type: "row",
      launch,
      task: launch.tasks[tasks[at]],
      kernel: data.kernels[rows.kernel[at]],
      lane: launch.panel.cores.get(cores[rows.core[at]]),
      start: start + launch.offset,
      end: start + rows.duration[at] + launch.offset,
      waits: waitsAt(rows.waits, at, data),
      notes: kernelNotes[rows.kernel[at]] ?? {},
      counters: counters
        .map(([name, column]) => ({ name, count: column[at] }))
        .filter(({ count }) => count !== MISSING),
      isStaged: rows.isStaged[at],
      isOnPath: false,
      busy: 1,
      waiting: 0,
    };
    row.task.rows.push(row);
    row.lane.bars.push(row);
    return row;
  });
}

function addPath(path, rows, launch, data) {
  path.row.forEach((index, at) => {
    const row = rows[index];
    const waits = waitsAt(path.waits, at, data);
    const bars = launch.panel.path.bars;
    row.isOnPath = true;
    const start = row.start - totalWait(waits);
    if (waits.length) bars.push({ type: "wait", row, waits, start, end: row.start, busy: 0, waiting: 1 });
    bars.push(row);
  });
}

function addSummaries(summary, launch, data) {
  const width = (launch.end - launch.start) / summary.isDetailed.length;
  for (const source of summary.lanes) {
    const lane = source.core === null ? launch.panel.path : launch.panel.cores.get(source.core);
    source.busyPercent.forEach((percent, bin) => {
      const isPath = lane === launch.panel.path;
      if (summary.isDetailed[bin] || !(percent || isPath)) return;
      const start = launch.start + bin * width;
      const kernel = data.kernels[source.kernel[bin]];
      const busy = percent / 100;
      const waiting = isPath ? 1 - busy : 0;
      lane.bars.push({ type: "summary", launch, lane, isPath, kernel, busy, waiting, start, end: start + width });
    });
  }
}

function waitsAt(columns, at, data) {
  return data.causes.map((cause, column) => ({ cause, time: columns[column][at] })).filter((wait) => wait.time > 0);
}

/** The row that lets a task's consumers go. The page may lack it, or all of the task's rows. */
export function lastRowOf(task) {
  return task.rows.find((row) => row.end === task.end && row.kernel === task.lastKernel);
}

export function firstRowOf(task) {
  return task.rows.find((row) => row.start === task.start && row.kernel === task.firstKernel);
}

export function totalWait(waits) {
  return waits.reduce((sum, wait) => sum + wait.time, 0);
}

/** Columns named `...Step` hold the difference from the entry before, which compresses better. */
function runningTotals(steps) {
  let total = 0;
  return steps.map((step) => {
    total += step;
    return total;
  });
}
