// The card under the timeline: why the selected row started when it did, and its task's producers and consumers.

import { button, element, factList, swatch } from "#timeline/dom.js";
import { formatCount, formatDuration, formatInstant, taskTitle } from "#timeline/format.js";
import { totalWait } from "#timeline/model.js";

const LISTED_TASKS = 50;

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

  /** For a stretch whose rows the page does not hold. */
  explainSummary({ launch, start, end }) {
    const micros = (time) => `${((time - launch.offset) / 1000).toFixed(2)}us`;
    const margin = 2 * (end - start);
    const stretch = `--from ${micros(Math.max(start - margin, launch.start))} --to ${micros(end + margin)}`;
    const choice = launch.panel.launches.length > 1 || launch.panel.rank ? `--launch ${launch.number} ` : "";
    const command = element("code", "", `swimlane report CAPTURE ${choice}${stretch}`);
    this.state.update({ selected: null });
    this.#open(
      ["This stretch is summarised"],
      element(
        "p",
        "",
        "To stay small, the page holds every row only where its Detail track says so. For these: ",
        command,
      ),
    );
  }

  #explain(row) {
    const { task, launch } = row;
    const parts = [element("div", "why", element("h4", "", "Why it started then"), ...this.#reasons(row))];
    if (launch.hasGraph) {
      const latestFirst = task.producers.toSorted((a, b) => b.isTimed - a.isTimed || b.end - a.end);
      const earliestFirst = task.consumers.toSorted((a, b) => b.isTimed - a.isTimed || a.start - b.start);
      parts.push(this.#neighbours("producer", latestFirst, (each) => `ended at ${formatInstant(each.end)}`));
      parts.push(this.#neighbours("consumer", earliestFirst, (each) => `started at ${formatInstant(each.start)}`));
    }
    const title = [
      swatch(row.kernel.colour),
      `${row.kernel.name}(${task.label})`,
      element("small", "", outlineOf(row)),
    ];
    this.#open(title, element("div", "card-columns", ...parts));
  }

  #open(title, body) {
    const close = button("close", () => this.close(), "×");
    close.setAttribute("aria-label", "Close");
    this.#keepFocus();
    this.root.replaceChildren(close, element("h3", "", ...title), body);
    this.root.hidden = false;
    this.root.scrollTop = 0;
  }

  /** A button of the card is about to go; without this, the timeline's keys would stop working. */
  #keepFocus() {
    if (this.root.contains(document.activeElement)) this.root.parentElement.focus({ preventScroll: true });
  }

  *#reasons(row) {
    if (!row.launch.hasAllRows) {
      yield element("p", "doubt", "Rows are missing from the capture, so it cannot tell what held this one.");
      return;
    }
    const producer = row.task.lastProducer;
    const waited = formatDuration(totalWait(row.waits));
    if (!row.launch.hasGraph) {
      yield element(
        "p",
        "",
        `Without the dependency graph, its producers are unknown. Its core idled ${waited} before it.`,
      );
    } else if (producer) {
      const ended = ` ended at ${formatInstant(producer.end)}. It started ${waited} later.`;
      yield element("p", "", "Its last producer ", this.#link(producer), ended);
    } else {
      yield element("p", "", `No producer that the capture shows held it. It started ${waited} after the run began.`);
    }
    yield factList(row.waits.map(({ cause, time }) => [cause, formatDuration(time)]));
    if (row.launch.hasGraph && !row.task.hasKnownPast) {
      yield element("p", "doubt", "Rows or edges are missing or in doubt, so something else may have held it.");
    } else if (row.isStaged) {
      yield element("p", "", "It was staged: dispatched early, to wait on its core.");
    }
    const before = row.lane.bars[row.lane.bars.indexOf(row) - 1];
    if (before?.type === "row" && before.launch === row.launch) {
      const link = button("link", () => this.state.goTo(before), `${before.kernel.name}(${before.task.label})`);
      yield element("p", "", "Before it on its core: ", link, `, until ${formatInstant(before.end)}.`);
    }
  }

  #neighbours(noun, tasks, when) {
    const line = (task) =>
      element("li", "", this.#link(task), element("span", "", task.isTimed ? when(task) : "no row"));
    const list = element("ul", "", ...tasks.slice(0, LISTED_TASKS).map(line));
    if (tasks.length > LISTED_TASKS) list.append(element("li", "", `and ${tasks.length - LISTED_TASKS} more`));
    return element("div", `${noun}s`, element("h4", "", formatCount(tasks.length, noun)), list);
  }

  /** Plain text for a task that has no row on the page. */
  #link(task) {
    return task.rows.length ? button("link", () => this.state.goTo(task.rows[0]), taskTitle(task)) : taskTitle(task);
  }
}

function outlineOf(row) {
  const { rowCount, slack } = row.task;
  const facts = [row.lane.name, `${formatDuration(row.end - row.start)} from ${formatInstant(row.start)}`];
  if (rowCount > 1) facts.push(`one of ${formatCount(rowCount, "row")}`);
  if (row.isOnPath) facts.push("on the critical path");
  else if (slack !== null) facts.push(`its task has ${formatDuration(slack)} of slack`);
  return facts.join(" · ");
}
