// The timeline as a whole: its toolbar, axis and panels, and the places that the page's lines lead to.

import { Card } from "#timeline/card.js";
import { button } from "#timeline/dom.js";
import { kernelEmphasis, ON_PATH, rowOf, standingOut, wholeTaskEmphasis } from "#timeline/emphasis.js";
import { formatDuration, formatTick } from "#timeline/format.js";
import { followKeys, followPointer, ZOOM_STEP } from "#timeline/gestures.js";
import { PanelView } from "#timeline/panel.js";
import { Pen } from "#timeline/pen.js";
import { fillLegend, Search } from "#timeline/search.js";
import { clamp, extentOf, ViewState } from "#timeline/state.js";
import { showTooltips } from "#timeline/tooltip.js";

const HEIGHT_OF_ALL_LANES = 330;
const THINNEST_LANE = 2;
const TALL_LANE = 17;
const MOST_OPEN_PANELS = 2;

export class Timeline {
  #isPaintPending = false;
  #hasTallLanes = false;

  constructor(root, model) {
    this.root = root;
    this.model = model;
    this.state = new ViewState(model);
    this.axis = root.querySelector(".axis");
    this.card = new Card(root.querySelector(".card"), this.state);
    this.search = new Search(root.querySelector(".search"), model, this.state);
    fillLegend(root.querySelector(".legend"), model, this.state, this.search);
    this.#addPanels();
    this.#addControls();
    this.#repaintWhenNeeded();
    this.paint();
  }

  paint() {
    const { from, to, span } = this.state;
    const standsOut = standingOut(this.state);
    this.#paintAxis();
    for (const view of this.views) view.paint(standsOut);
    this.root.querySelector(".span").textContent = `↔ ${formatDuration(span)}`;
    Object.assign(this.root.dataset, { from, to });
  }

  /** Go to a `Place` of `page.py`. */
  goTo(place) {
    const launch = this.#launchOf(place);
    if (!launch) return;
    const onAxis = (micros) => micros * 1000 + launch.offset;
    const { panel } = launch;
    const stretch = "start_us" in place ? { start: onAxis(place.start_us), end: onAxis(place.end_us), panel } : null;
    const rows = launch.tasks.find((task) => task.label === place.task)?.rows ?? [];
    const row = rows.find((each) => each.lane.name === place.core) ?? rows[0];

    if (place.predicted) this.#showPredicted(true);
    this.root.scrollIntoView({ block: "start" });
    this.root.focus({ preventScroll: true });
    this.card.close();
    this.state.update({ marked: stretch, emphasis: place.path ? ON_PATH : null });
    if (place.kernels) {
      const emphasis = place.exact ? kernelEmphasis : wholeTaskEmphasis;
      this.search.show(emphasis(this.kernelsAt(place)), place.kernels.join(", "));
    }
    if (stretch) this.state.frame(row ? extentOf([stretch, row]) : stretch);
    else if (row) this.state.frame(row.task, 2);
    else this.state.frame(panel.window ?? launch, 0.01);
    if (row) this.state.update({ selected: row });
    else if (place.task && stretch) this.card.explainSummary({ launch, ...stretch });
    this.#viewOf(launch).reveal(row?.lane);
  }

  kernelsAt({ kernels = [], exact }) {
    return this.model.kernels.filter(
      ({ name, family }) => kernels.includes(name) || (!exact && kernels.includes(family)),
    );
  }

  #launchOf({ launch, rank, in_base: inBase = false }) {
    const { panels, described } = this.model;
    const side = panels.filter((panel) => panel.side === (inBase ? "base" : "recorded"));
    if (launch !== undefined) return side.flatMap((panel) => panel.launches).find((each) => each.number === launch);
    if (rank !== undefined) return side.find((panel) => panel.rank === rank)?.main;
    return inBase ? side.find((panel) => panel.isDescribed)?.main : described;
  }

  #viewOf(launch) {
    return this.views.find((view) => view.panel === launch.panel);
  }

  #addPanels() {
    const { panels } = this.model;
    const areFew = panels.filter((panel) => panel.side !== "predicted").length <= MOST_OPEN_PANELS;
    this.views = panels.map((panel) => new PanelView(panel, this.state, { isOpen: panel.isDescribed || areFew }));
    this.views.sort((a, b) => b.isOpen - a.isOpen); // or the folded ones would push the others off the screen
    this.#fitLanes();
    for (const view of this.views) {
      this.root.querySelector(".panels").append(view.root);
      followPointer(view.canvas, this.state, { onClick: (event) => this.#click(view.barAt(event)) });
      showTooltips(this.root.querySelector(".tooltip"), view);
    }
    this.state.addEventListener("arrive", () => {
      const { launch, lane } = this.state.selected;
      this.#viewOf(launch).reveal(lane);
    });
  }

  #fitLanes() {
    const open = this.views.filter((view) => view.isOpen && !view.root.hidden);
    const lanes = open.reduce((count, view) => count + view.panel.cores.size, 0);
    const fitted = clamp(Math.round(HEIGHT_OF_ALL_LANES / lanes), THINNEST_LANE, TALL_LANE);
    for (const view of this.views) view.setLaneHeight(this.#hasTallLanes ? TALL_LANE : fitted);
    this.#control("tall-lanes").hidden = fitted === TALL_LANE;
    this.#control("tall-lanes").ariaPressed = this.#hasTallLanes;
    this.state.update({});
  }

  #control(action) {
    return this.root.querySelector(`[data-action=${action}]`);
  }

  get #predictedView() {
    return this.views.find((view) => view.panel.side === "predicted");
  }

  #showPredicted(isShown) {
    this.#predictedView.root.hidden = !isShown;
    this.#control("predicted").ariaPressed = isShown;
    this.card.close();
    this.#fitLanes();
  }

  #click(bar) {
    this.card.letNextClickThrough();
    if (bar?.type === "mark") this.state.frame(bar);
    else if (bar?.type === "summary") this.card.explainSummary(bar);
    else if (bar && rowOf(bar)) this.state.update({ selected: rowOf(bar) });
    else this.card.close();
  }

  #addControls() {
    const { state } = this;
    const actions = {
      "zoom-in": () => state.zoom(ZOOM_STEP),
      "zoom-out": () => state.zoom(1 / ZOOM_STEP),
      fit: () => state.show(state.home),
      path: () => state.update({ emphasis: state.emphasis === ON_PATH ? null : ON_PATH }),
      predicted: () => this.#showPredicted(this.#predictedView.root.hidden),
      "tall-lanes": () => {
        this.#hasTallLanes = !this.#hasTallLanes;
        this.#fitLanes();
      },
    };
    for (const control of this.root.querySelectorAll("[data-action]")) {
      control.addEventListener("click", actions[control.dataset.action]);
    }
    this.#control("predicted").hidden = !this.#predictedView;
    const pathControl = this.#control("path");
    pathControl.hidden = !this.model.hasPath;
    state.addEventListener("change", () => pathControl.setAttribute("aria-pressed", state.emphasis === ON_PATH));
    for (const mark of this.model.described.panel.shortcuts) {
      pathControl.before(button("", () => state.frame(mark), mark.label));
    }
    followPointer(this.axis, state, { selectsTime: true });
    followKeys(this.root, state, {
      "/": () => this.search.input.select(),
      Enter: (event) => this.search.step(event.shiftKey ? -1 : 1),
      "[": () => this.#stepAlongPath(-1),
      "]": () => this.#stepAlongPath(1),
    });
  }

  /** From a row off the path, or from none, go to the nearest step in that direction. */
  #stepAlongPath(direction) {
    const { selected, from, to } = this.state;
    const { panel } = selected?.launch ?? this.model.described;
    const rows = panel.path.bars.filter((bar) => bar.type === "row");
    let next;
    if (selected?.isOnPath) next = rows[rows.indexOf(selected) + direction];
    else if (direction > 0) next = rows.find((row) => row.start >= (selected?.start ?? from));
    else next = rows.findLast((row) => row.start <= (selected?.start ?? to));
    if (next) this.state.goTo(next);
  }

  #paintAxis() {
    const pen = new Pen(this.axis, this.state);
    const { step, times } = pen.ticks();
    const middle = Math.max(Math.abs(this.state.from + this.state.to) / 2, step);
    if (this.state.marked) pen.bar(this.state.marked, 0, pen.height, pen.theme.accent, 0.25);
    for (const time of times) {
      const x = Math.round(pen.x(time));
      const text = formatTick(time, step, middle);
      pen.box(x, 4, 1, pen.height, pen.theme.muted, 0.6);
      if (x + 4 + pen.context.measureText(text).width <= pen.width)
        pen.text(x + 4, pen.height / 2, text, pen.theme.muted);
    }
  }

  #repaintWhenNeeded() {
    const paintSoon = () => {
      if (this.#isPaintPending) return;
      this.#isPaintPending = true;
      requestAnimationFrame(() => {
        this.#isPaintPending = false;
        this.paint();
      });
    };
    const paintFor = (isPrinting) => {
      document.documentElement.classList.toggle("printing", isPrinting);
      this.paint();
    };
    this.state.addEventListener("change", paintSoon);
    new ResizeObserver(paintSoon).observe(this.axis);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paintSoon);
    addEventListener("beforeprint", () => paintFor(true));
    addEventListener("afterprint", () => paintFor(false));
  }
}
