// One chip of one run on the page: its title, the names of its tracks, and the canvas that they share.

import { button, element } from "#timeline/dom.js";
import { firstRowOf, lastRowOf, totalWait } from "#timeline/model.js";
import { Pen } from "#timeline/pen.js";
import { BandTrack, BusyTrack, KernelTrack } from "#timeline/tracks.js";

const BAND_HEIGHT = 19;
const PATH_HEIGHT = 24;
const BUSY_HEIGHT = 26;
const NAME_HEIGHT = 14;
const SPACE_ABOVE_CORE_TYPE = 5;
const HIT_TOLERANCE = 3; // pixels
const MOST_LINKS = 40;
const TALLEST_CANVAS = 16_000; // browsers draw nothing on one of more than about 32,000 device pixels

export class PanelView {
  #names = element("div", "track-names");
  #toggle = button("panel-title", () => this.setOpen(!this.isOpen));
  #tracks = [];
  #laneHeight;

  /** A closed panel shows only its path and how busy it is. It is laid out once it has a lane height. */
  constructor(panel, state, { isOpen }) {
    this.panel = panel;
    this.state = state;
    this.isOpen = isOpen;
    this.canvas = element("canvas");
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", `The cores over time. ${panel.title}`);
    this.#toggle.append(
      element("b", "", panel.title),
      " ",
      element("span", "note", panel.notes.join(" · ")),
      element("span", "link opener", "Show its cores"),
    );
    this.#toggle.hidden = !panel.title && panel.notes.length < 2;
    this.root = element("div", "panel", this.#toggle, this.#names, this.canvas);
    this.root.classList.add(panel.side);
    this.root.hidden = panel.side === "predicted";
  }

  setOpen(isOpen) {
    this.isOpen = isOpen;
    this.#layOut();
    this.state.update({});
  }

  setLaneHeight(height) {
    this.#laneHeight = height;
    this.#layOut();
  }

  barAt({ clientX, clientY }) {
    const { left, top, width } = this.canvas.getBoundingClientRect();
    const y = clientY - top;
    const track = this.#tracks.find((each) => y >= each.top && y < each.top + each.height);
    const timePerPixel = this.state.span / width;
    return track?.barAt(this.state.from + (clientX - left) * timePerPixel, HIT_TOLERANCE * timePerPixel);
  }

  /** Open the panel, and scroll until a lane of it can be seen. */
  reveal(lane) {
    if (!this.isOpen) this.setOpen(true);
    (this.#trackOf(lane)?.nameNode ?? this.#names.firstChild).scrollIntoView({ block: "nearest" });
  }

  paint(standsOut) {
    if (this.root.hidden) return;
    const pen = new Pen(this.canvas, this.state);
    const { marked, selected } = this.state;
    for (const time of pen.ticks().times) pen.box(Math.round(pen.x(time)), 0, 1, pen.height, pen.theme.rule, 0.7);
    if (marked && (marked.panel ?? this.panel) === this.panel) pen.bar(marked, 0, pen.height, pen.theme.accent, 0.12);
    for (const track of this.#tracks) track.paint(pen, standsOut);
    this.#hatchSummaries(pen);
    if (this.panel.window) veilOutside(pen, this.panel.window);
    if (selected?.launch.panel === this.panel && this.isOpen) this.#paintSelection(pen, selected);
  }

  #layOut() {
    const { bands, path, coreTypes, cores } = this.panel;
    const laneHeight = Math.max(1, Math.min(this.#laneHeight, Math.floor(TALLEST_CANVAS / cores.size)));
    const namedEvery = Math.ceil(NAME_HEIGHT / laneHeight);
    let top = 0;
    const add = (track, { isNamed = true, spaceAbove = 0 } = {}) => {
      track.top = top + spaceAbove;
      top = track.top + track.height;
      track.nameNode = nameNodeOf(track, isNamed);
      this.#tracks.push(track);
    };

    this.#tracks = [];
    for (const band of this.isOpen ? bands : []) add(new BandTrack(band, BAND_HEIGHT));
    if (path.bars.length) add(new KernelTrack(path, PATH_HEIGHT));
    const hasAllRows = this.panel.launches.every((launch) => launch.hasAllRows);
    for (const coreType of coreTypes) {
      if (hasAllRows) add(new BusyTrack(coreType, BUSY_HEIGHT), { spaceAbove: SPACE_ABOVE_CORE_TYPE });
      if (!this.isOpen) continue;
      coreType.lanes.forEach((lane, at) => {
        add(new KernelTrack(lane, laneHeight), { isNamed: at % namedEvery === 0 });
      });
    }
    this.#names.replaceChildren(...this.#tracks.map((track) => track.nameNode));
    this.canvas.style.height = `${top + 2}px`;
    this.#toggle.setAttribute("aria-expanded", this.isOpen);
  }

  #hatchSummaries(pen) {
    const top = this.#tracks.find((track) => !(track instanceof BandTrack))?.top ?? pen.height;
    const inView = ({ start, end }) => end > this.state.from && start < this.state.to;
    const summarised = this.panel.launches.flatMap((launch) => launch.summarised);
    for (const stretch of summarised.filter(inView)) pen.hatch(stretch, top, pen.height - top);
  }

  #trackOf(lane) {
    return this.#tracks.find((track) => track.lane === lane);
  }

  /** The row's wait as a line before it, and links from its producers and to its consumers. */
  #paintSelection(pen, row) {
    const point = (each, time) => {
      const track = this.#trackOf(each.lane);
      return { time, y: track.top + track.height / 2 };
    };
    const { producers, consumers, lastProducer } = row.task;
    const link = (from, to, colour, opacity) => {
      if (from && to) pen.link(point(from, from.end), point(to, to.start), colour, opacity);
    };

    for (const task of producers.slice(0, MOST_LINKS)) link(lastRowOf(task), row, pen.theme.ink, 0.2);
    for (const task of consumers.slice(0, MOST_LINKS)) link(row, firstRowOf(task), pen.theme.accent, 0.45);
    if (lastProducer) link(lastRowOf(lastProducer), row, pen.theme.ink, 1);
    const track = this.#trackOf(row.lane);
    const wait = { start: row.start - totalWait(row.waits), end: row.start };
    if (row.waits.length) pen.bar(wait, track.top + track.height / 2 - 1.5, 2, pen.theme.wait);
    pen.outline(row, track.top - 1, track.height + 1, pen.theme.ink);
  }
}

/** The figures say nothing about what lies outside their window. */
function veilOutside(pen, { start, end }) {
  const { from, to } = pen.state;
  if (from < start) pen.bar({ start: from, end: start }, 0, pen.height, pen.theme.paper, 0.6);
  if (end < to) pen.bar({ start: end, end: to }, 0, pen.height, pen.theme.paper, 0.6);
}

function nameNodeOf(track, isNamed) {
  const node = element("div", "", isNamed ? track.name : "");
  node.dataset.track = track.name;
  node.style.top = `${track.top}px`;
  node.style.height = `${track.height}px`;
  return node;
}
