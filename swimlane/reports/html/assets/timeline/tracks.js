// The kinds of horizontal track. Each has a `name` and a `height`, paints itself, and says what lies at a time.

import { clamp } from "./state.js";

const LABEL_INK = "#10151d"; // on kernels' colours, which are light in both themes
const FADED = 0.2;
const LEAST_LABELLED_HEIGHT = 13;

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
  paint(pen, standsOut) {
    const height = this.height > 3 ? this.height - 1 : this.height;
    for (const bar of this.lane.between(pen.state.from, pen.state.to)) {
      const opacity = standsOut(bar) ? 1 : FADED;
      if (bar.type === "wait") {
        pen.bar(bar, this.top + height / 4, height / 2, pen.theme.wait, opacity);
      } else if (bar.type === "summary") {
        this.#paintSummary(pen, bar, height, opacity);
      } else {
        pen.bar(bar, this.top, height, bar.kernel.colour, opacity);
        if (this.height >= LEAST_LABELLED_HEIGHT && opacity === 1) {
          pen.label(bar, this.top + height / 2, bar.kernel.name, LABEL_INK);
        }
      }
    }
  }

  /** A core's summary is paler where it is less busy. That of the path shows its share of waits beneath. */
  #paintSummary(pen, bar, height, opacity) {
    if (!bar.isPath) {
      pen.bar(bar, this.top, height, bar.kernel.colour, opacity * (0.1 + 0.9 * bar.busy));
      return;
    }
    const busyHeight = height * bar.busy;
    pen.bar(bar, this.top, busyHeight, bar.kernel.colour, opacity);
    pen.bar(bar, this.top + busyHeight, height - busyHeight, pen.theme.wait, opacity);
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
    this.#busyCores(pen.state.from, pen.state.to, pen.width).forEach((cores, x) => {
      const filled = height * Math.min(1, cores / this.coreType.lanes.length);
      pen.box(x, this.top + height - filled, 1, filled, pen.theme.muted, 0.6);
    });
  }

  barAt(time, tolerance) {
    const [cores] = this.#busyCores(time - tolerance / 4, time + tolerance / 4, 1);
    return { type: "busy", coreType: this.coreType, cores, start: time, end: time };
  }

  /** The mean number of busy cores in each of `count` equal parts of a stretch. */
  #busyCores(from, to, count) {
    const cores = new Float64Array(count);
    const position = (time) => clamp(((time - from) / (to - from)) * count, 0, count);
    for (const lane of this.coreType.lanes) {
      for (const bar of lane.between(from, to)) {
        const left = position(bar.start);
        const right = position(bar.end);
        for (let part = Math.floor(left); part < right; part++) {
          cores[part] += (Math.min(right, part + 1) - Math.max(left, part)) * (bar.busy ?? 1);
        }
      }
    }
    return cores;
  }
}
