// Bars in order of their start, and the look-ups that drawing and pointing need.

export class Lane {
  #reach = []; // for each bar, the latest end up to it: in a damaged capture, bars overlap

  constructor(name) {
    this.name = name;
    this.bars = [];
  }

  /** Call once, after the last bar is added. */
  sort() {
    this.bars.sort((a, b) => a.start - b.start || a.end - b.end);
    let latest = -Infinity;
    this.#reach = this.bars.map((bar) => {
      latest = Math.max(latest, bar.end);
      return latest;
    });
    return this;
  }

  between(from, to) {
    const first = firstWhere(this.bars.length, (at) => this.#reach[at] >= from);
    const last = firstWhere(this.bars.length, (at) => this.bars[at].start > to);
    return this.bars.slice(first, last).filter((bar) => bar.end >= from);
  }

  /** The bar at that time, or else the nearest within `tolerance`, so that a thin bar can be hit. */
  nearest(time, tolerance) {
    const distance = (bar) => Math.max(bar.start - time, time - bar.end, 0);
    const near = this.between(time - tolerance, time + tolerance);
    return near.reduce((best, bar) => (distance(bar) <= distance(best) ? bar : best), near[0]);
  }
}

/** Binary search: `holds` is false up to some index, and true from there. */
function firstWhere(length, holds) {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
