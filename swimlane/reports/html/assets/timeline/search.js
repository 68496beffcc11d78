// The search box and the legend, which both pick bars to stand out.

import { button, element, swatch } from "#timeline/dom.js";
import { kernelEmphasis, taskEmphasis } from "#timeline/emphasis.js";
import { formatCount } from "#timeline/format.js";

const FAMILIES_IN_LEGEND = 20;

export class Search {
  #rows = []; // the first matching row of each task, in order of time
  #emphasis = null;

  constructor(root, model, state) {
    this.input = root.querySelector("input");
    this.status = root.querySelector("output");
    this.model = model;
    this.state = state;
    this.input.addEventListener("input", () => this.#find(this.input.value.trim().toLowerCase()));
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1);
      else if (event.key === "Escape") state.clear();
      else return;
      event.stopPropagation();
      root.closest(".timeline").focus({ preventScroll: true }); // so that its keys work, Enter among them
    });
    state.addEventListener("change", () => {
      if (state.emphasis !== this.#emphasis) this.#reset();
    });
  }

  /** As if `text` had been searched for, and had found these bars. */
  show(emphasis, text) {
    this.input.value = text;
    this.#pick(emphasis, true);
  }

  #find(text) {
    if (!text) {
      this.state.update({ emphasis: null });
      return;
    }
    const [, name = "", label = text] = text.match(/^(.*)\(([^()]+)\)$/) ?? []; // as in gate_proj(r2t93)
    const named = (part) => this.model.kernels.filter((kernel) => kernel.name.toLowerCase().includes(part));
    const tasks = this.model.tasks.filter((task) => task.label === label);
    if (tasks.length) {
      const parts = [taskEmphasis(tasks), kernelEmphasis(named(name))];
      this.#pick({ matches: (bar) => parts.every((each) => each.matches(bar)) }, false);
    } else {
      this.#pick(kernelEmphasis(named(text)), named(text).length > 0);
    }
  }

  #pick(emphasis, hasKernels) {
    this.#emphasis = emphasis;
    this.#rows = this.model.tasks.flatMap((task) => task.rows.find(emphasis.matches) ?? []);
    this.#rows.sort((a, b) => a.start - b.start);
    const scope = this.model.isSummarised ? " in the detailed stretches" : "";
    const found = this.#rows.length || hasKernels ? formatCount(this.#rows.length, "task") : "No match";
    this.status.value = found + scope;
    this.state.update({ emphasis, selected: null });
  }

  step(direction) {
    const rows = this.#rows;
    if (!rows.length) return;
    const current = rows.indexOf(this.state.selected);
    const first = direction > 0 ? 0 : rows.length - 1;
    const next = current < 0 ? first : (current + direction + rows.length) % rows.length;
    this.status.value = `${next + 1} of ${formatCount(rows.length, "task")}`;
    this.state.goTo(rows[next]);
  }

  #reset() {
    this.#emphasis = null;
    this.#rows = [];
    this.input.value = "";
    this.status.value = "";
  }
}

export function fillLegend(legend, model, state, search) {
  const families = new Map();
  for (const kernel of model.kernels.filter((each) => !each.isPredicted)) {
    if (!families.has(kernel.family)) families.set(kernel.family, []);
    families.get(kernel.family).push(kernel);
  }
  if (model.hasPath) legend.append(element("span", "", swatch("var(--wait)"), "wait"));
  for (const [family, kernels] of [...families].slice(0, FAMILIES_IN_LEGEND)) {
    const name = kernels.length > 1 ? family : kernels[0].name;
    const toggle = () => (search.input.value === name ? state.clear() : search.show(kernelEmphasis(kernels), name));
    legend.append(button("", toggle, swatch(kernels[0].colour), name));
  }
  if (families.size > FAMILIES_IN_LEGEND) {
    legend.append(element("span", "", `and ${families.size - FAMILIES_IN_LEGEND} more`));
  }
}
