// Numbers as people write them. Every time in these scripts is in nanoseconds.

const UNITS = [
  { name: "s", size: 1e9 },
  { name: "ms", size: 1e6 },
  { name: "µs", size: 1e3 },
];

function unitFor(time) {
  return UNITS.find((unit) => Math.abs(time) >= unit.size) ?? UNITS.at(-1);
}

/** Three digits, as in 2.65 ms. */
export function formatDuration(time) {
  const unit = unitFor(time);
  const value = time / unit.size;
  const digitsBeforePoint = Math.trunc(Math.abs(value)).toString().length;
  return `${value.toFixed(Math.max(0, 3 - digitsBeforePoint))}\u00a0${unit.name}`;
}

/** A point on the axis as the launch's own clock has it, to the microsecond at least. */
export function formatInstant(onAxis, { offset }) {
  const time = onAxis - offset;
  const unit = unitFor(time);
  const decimals = Math.max(2, Math.log10(unit.size / 1e3));
  return `${(time / unit.size).toFixed(decimals)}\u00a0${unit.name}`;
}

/** The ticks of one axis share the unit of its `middle`, and have the decimals that tell them apart. */
export function formatTick(time, step, middle) {
  const unit = unitFor(middle);
  const decimals = Math.max(0, Math.ceil(-Math.log10(step / unit.size) - 1e-9));
  return `${(time / unit.size).toFixed(decimals)}\u00a0${unit.name}`;
}

export function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatShare(share) {
  return `${Math.round(100 * share)}%`;
}

export function rowTitle({ kernel, task }) {
  return `${kernel.name}(${task.label})`;
}
