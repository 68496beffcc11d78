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

/** A function that tells whether a bar keeps its full colour. */
export function standingOut({ emphasis, selected }) {
  if (emphasis) return (bar) => rowOf(bar) === selected || emphasis.matches(bar);
  if (!selected?.launch.hasGraph) return () => true;
  const { task } = selected;
  const neighbours = taskEmphasis([task, task.lastProducer, ...task.producers, ...task.consumers]);
  return (bar) => bar.type !== "row" || neighbours.matches(bar);
}
