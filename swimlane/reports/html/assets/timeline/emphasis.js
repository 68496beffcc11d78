// Which bars stand out: those that a search, the legend or a link picked, or the neighbours of the selected row.

/** The row that a bar shows or waits for; a summary has none. */
export function rowOf(bar) {
  return bar.type === "row" ? bar : bar.row;
}

export const ON_PATH = { matches: (bar) => bar.isPath || Boolean(rowOf(bar)?.isOnPath) };

export function kernelEmphasis(kernels) {
  const chosen = new Set(kernels);
  return { matches: (bar) => chosen.has(bar.kernel) };
}

export function taskEmphasis(tasks) {
  const chosen = new Set(tasks);
  return { matches: (bar) => chosen.has(rowOf(bar)?.task) };
}

/** With the other halves of MIX tasks, which a change to one half touches too. */
export function wholeTaskEmphasis(kernels) {
  const { matches } = kernelEmphasis(kernels);
  const verdicts = new Map();
  const hasKernel = (task) => verdicts.get(task) ?? verdicts.set(task, task.rows.some(matches)).get(task);
  return { matches: (bar) => (bar.type === "row" ? hasKernel(bar.task) : matches(bar)) };
}

/** A function that tells whether a bar keeps its full colour. */
export function standingOut({ emphasis, selected }) {
  if (emphasis) return (bar) => rowOf(bar) === selected || emphasis.matches(bar);
  if (!selected?.launch.hasGraph) return () => true;
  const { task } = selected;
  const neighbours = taskEmphasis([task, task.lastProducer, ...task.producers, ...task.consumers]);
  return (bar) => bar.type !== "row" || neighbours.matches(bar);
}
