// What the reader is looking at. Every part of the page changes it through these methods, and listens for `change`.

import { totalWait } from "#timeline/model.js";

const SHORTEST_VIEW = 100;
const MARGIN = 0.01;

export class ViewState extends EventTarget {
  /** The selected row. */
  selected = null;
  /** Which bars stand out, as { matches(bar) }; the others fade. */
  emphasis = null;
  /** A stretch of time that is shaded, as { start, end }; with a `panel`, only there. */
  marked = null;

  constructor(model) {
    super();
    this.whole = padded(extentOf(model.launches), MARGIN);
    this.home = padded(model.described.panel.window ?? extentOf(model.panels.map((panel) => panel.main)), MARGIN);
    this.from = this.home.start;
    this.to = this.home.end;
  }

  get span() {
    return this.to - this.from;
  }

  update(changes) {
    Object.assign(this, changes);
    this.dispatchEvent(new Event("change"));
  }

  /** Show this stretch, or the nearest one that lies within the run. */
  show({ start, end }) {
    const span = clamp(end - start, SHORTEST_VIEW, this.whole.end - this.whole.start);
    const from = clamp((start + end - span) / 2, this.whole.start, this.whole.end - span);
    this.update({ from, to: from + span });
  }

  /** Show a stretch with some of its surroundings. */
  frame(stretch, margin = 0.08) {
    this.show(padded(stretch, margin));
  }

  /** `anchor` is the share of the width that stays where it is. */
  zoom(factor, anchor = 0.5) {
    const span = Math.max(this.span / factor, SHORTEST_VIEW);
    const start = this.from + anchor * (this.span - span);
    this.show({ start, end: start + span });
  }

  pan(shareOfWidth) {
    const shift = shareOfWidth * this.span;
    this.show({ start: this.from + shift, end: this.to + shift });
  }

  /** Select a row, and move the view only if the row cannot be seen in it. */
  goTo(row) {
    const isOutside = row.start < this.from || row.start > this.to;
    const isTooThin = row.end - row.start < this.span / 3000;
    this.update({ selected: row });
    if (isTooThin) this.frame({ start: row.start - totalWait(row.waits), end: row.end }, 10);
    else if (isOutside) this.pan((row.start - this.from) / this.span - 0.4);
    this.dispatchEvent(new Event("arrive"));
  }

  clear() {
    this.update({ selected: null, emphasis: null, marked: null });
  }
}

export function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}

export function extentOf(stretches) {
  return {
    start: stretches.reduce((first, each) => Math.min(first, each.start), Infinity),
    end: stretches.reduce((last, each) => Math.max(last, each.end), -Infinity),
  };
}

function padded({ start, end }, share) {
  const margin = Math.max((end - start) * share, SHORTEST_VIEW / 2);
  return { start: start - margin, end: end + margin };
}
