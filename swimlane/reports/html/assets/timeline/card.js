// The card under the timeline: the selected row, or how to get the rows of a summarised stretch.

import { button, commandToCopy, element, swatch } from "#timeline/dom.js";
import { rowTitle } from "#timeline/format.js";
import { outlineOf, partsOf } from "#timeline/row-story.js";

const DOUBLE_CLICK_MS = 500;
const MARGIN_OF_STRETCH = 2; // times its length, on each side

export class Card {
  #shown = null;

  constructor(root, state) {
    this.root = root;
    this.state = state;
    state.addEventListener("change", () => {
      if (state.selected === this.#shown) return;
      this.#shown = state.selected;
      if (state.selected) this.#explain(state.selected);
      else this.close();
    });
  }

  close() {
    this.#keepFocus();
    this.root.hidden = true;
    this.state.update({ selected: null });
  }

  /** The card may open over the bar that was clicked, where it would take the second half of a double-click. */
  letNextClickThrough() {
    this.root.animate({ pointerEvents: ["none", "none"] }, DOUBLE_CLICK_MS);
  }

  /** For a stretch whose rows the page does not hold. */
  explainSummary({ launch, start, end }) {
    const margin = MARGIN_OF_STRETCH * (end - start);
    const micros = (time) => `${((time - launch.offset) / 1000).toFixed(2)}us`;
    const [from, to] = [Math.max(start - margin, launch.start), Math.min(end + margin, launch.end)].map(micros);
    const command = `swimlane report ${launch.arguments} --from ${from} --to ${to} -o launch${launch.number}_${from}.html`;
    const body = [element("p", "", "To stay small, the page holds every row only where its Detail track says so.")];
    if (launch.arguments)
      body.push(element("p", "", "This writes a report with the rows here:"), commandToCopy(command));
    this.state.update({ selected: null });
    this.#open(launch, ["This stretch is summarised"], body);
  }

  #explain(row) {
    const title = [swatch(row.kernel.colour), rowTitle(row), " ", element("small", "", outlineOf(row))];
    const parts = partsOf(row, (other) => this.state.goTo(other));
    this.#open(row.launch, title, [element("div", "card-columns", ...parts)]);
  }

  #open({ panel, number }, title, body) {
    const close = button("close", () => this.close(), "×");
    close.setAttribute("aria-label", "Close");
    const whose = [panel.title, panel.launches.length > 1 && `launch ${number}`].filter(Boolean).join(" · ");
    this.#keepFocus();
    this.root.replaceChildren(close, element("div", "whose", whose), element("h3", "", ...title), ...body);
    this.root.hidden = false;
    this.root.scrollTop = 0;
    // The foot of a notebook's frame may be off screen.
    if (parent !== window) setTimeout(() => this.root.scrollIntoView({ block: "nearest" }), DOUBLE_CLICK_MS);
  }

  /** A button of the card is about to go; without this, the timeline's keys would stop working. */
  #keepFocus() {
    if (this.root.contains(document.activeElement)) this.root.parentElement.focus({ preventScroll: true });
  }
}
