// The kinds of horizontal track. Each has a `name` and a `height`, paints itself, and says what lies at a time.

import { clamp } from "#timeline/state.js";

const LABEL_INK = "#10151d"; // on kernels' colours, which are light in both themes
const FADED = 0.2;
const LEAST_LABELLED_HEIGHT = 13;
const LEAST_PIXELS_FOR_BAR = 3;
const PIXELS_FOR_SUMMARY = 2;

class LaneTrack {
  constructor(lane, height) {
    this.lane = lane;
    this.name = lane.name;
    this.height = height;
  }

  barAt(time, tolerance) {
    return this.lane.nearest(time, tolerance);
  }
}

/** Stages, layers or shifts. */
export class BandTrack extends LaneTrack {
  paint(pen) {
    const { theme, state } = pen;
    const colours = { plain: theme.muted, notable: theme.accent, loss: theme.wait, gain: theme.gain };
    for (const mark of this.lane.between(state.from, state.to)) {
      pen.bar(mark, this.top, this.height - 2, colours[mark.tone], mark.tone === "plain" ? 0.2 : 0.45);
      pen.label(mark, this.top + this.height / 2 - 1, mark.label, theme.ink);
    }
  }
}

/** A core, or the critical path. */
export class KernelTrack extends LaneTrack {
  get #barHeight() {
    return this.height > 3 ? this.height - 1 : this.height;
  }

  paint(pen, standsOut) {
    const bars = this.lane.between(pen.state.from, pen.state.to);
    const isCrowded = bars.length > pen.width / LEAST_PIXELS_FOR_BAR;
    for (const bar of isCrowded ? merged(bars, pen, standsOut) : bars) {
      const opacity = standsOut(bar.sample ?? bar) ? 1 : FADED;
      if (bar.type === "wait") this.#paintWait(pen, bar, opacity);
      else if (bar.type === "summary") this.#paintSummary(pen, bar, opacity);
      else this.#paintRow(pen, bar, opacity);
    }
  }

  #paintRow(pen, row, opacity) {
    pen.bar(row, this.top, this.#barHeight, row.kernel.colour, opacity);
    if (this.height >= LEAST_LABELLED_HEIGHT && opacity === 1) {
      pen.label(row, this.top + this.#barHeight / 2, row.kernel.name, LABEL_INK);
    }
  }

  #paintWait(pen, wait, opacity) {
    pen.bar(wait, this.top + this.#barHeight / 4, this.#barHeight / 2, pen.theme.wait, opacity);
  }

  /** A core's summary is paler where it is less busy. That of the path shows its share of waits beneath. */
  #paintSummary(pen, summary, opacity) {
    const height = this.#barHeight;
    const waitHeight = height * summary.waiting;
    const strength = Math.min(1, 0.15 + summary.busy + summary.waiting);
    if (summary.kernel) pen.bar(summary, this.top, height - waitHeight, summary.kernel.colour, opacity * strength);
    if (waitHeight) pen.bar(summary, this.top + height - waitHeight, waitHeight, pen.theme.wait, opacity);
  }
}

/** A summary for each few pixels. Drawn one by one, bars this thin would be slow, and look busier than they are. */
function merged(bars, pen, standsOut) {
  const { from, to, span } = pen.state;
  const count = Math.ceil(pen.width / PIXELS_FOR_SUMMARY);
  const summaries = Array.from({ length: count }, (_, at) => {
    const start = from + (at * span) / count;
    return { type: "summary", start, end: start + span / count, busy: 0, waiting: 0, weight: 0 };
  });
  forEachOverlap(bars, from, to, count, (bar, part, share) => {
    const summary = summaries[part];
    const busy = share * bar.busy;
    const weight = claimOn(summary, bar, standsOut) + busy;
    summary.busy += busy;
    summary.waiting += share * bar.waiting;
    if (busy && weight > summary.weight) {
      summary.weight = weight;
      summary.sample = bar;
      summary.kernel = bar.kernel;
    }
  });
  return summaries.filter((summary) => summary.busy || summary.waiting);
}

/** Whose colour a summary takes: a bar that stands out, or else the one in its middle, which favours no kernel. */
function claimOn(summary, bar, standsOut) {
  const middle = (summary.start + summary.end) / 2;
  const isInMiddle = bar.start <= middle && middle < bar.end;
  return (standsOut(bar) ? 2 : 0) + (isInMiddle ? 1 : 0);
}

/** Cut a stretch into `count` equal parts, and tell `visit` which share of which part each bar covers. */
function forEachOverlap(bars, from, to, count, visit) {
  const position = (time) => clamp(((time - from) / (to - from)) * count, 0, count);
  for (const bar of bars) {
    const left = position(bar.start);
    const right = position(bar.end);
    for (let part = Math.floor(left); part < right; part++) {
      visit(bar, part, Math.min(right, part + 1) - Math.max(left, part));
    }
  }
}

/** The share of one type's cores that is busy, worked out for each pixel of the view. */
export class BusyTrack {
  constructor(coreType, height) {
    this.coreType = coreType;
    this.name = `${coreType.name} busy`;
    this.height = height;
  }

  paint(pen) {
    const height = this.height - 3;
    pen.box(0, this.top, pen.width, height, pen.theme.muted, 0.08);
    const busyCores = this.#busyCores(pen.state.from, pen.state.to, pen.width);
    const heights = busyCores.map((cores) => height * Math.min(1, cores / this.coreType.lanes.length));
    pen.area(this.top + height, heights, pen.theme.muted, 0.6);
  }

  barAt(time, tolerance) {
    const [cores] = this.#busyCores(time - tolerance / 4, time + tolerance / 4, 1);
    return { type: "busy", coreType: this.coreType, cores, start: time, end: time };
  }

  /** The mean number of busy cores in each of `count` equal parts of a stretch. */
  #busyCores(from, to, count) {
    const cores = new Float64Array(count);
    for (const lane of this.coreType.lanes) {
      forEachOverlap(lane.between(from, to), from, to, count, (bar, part, share) => {
        cores[part] += share * bar.busy;
      });
    }
    return cores;
  }
}
