// The lists beside the drawing. Names only ever become text nodes, never markup.

import { edges, hiddenEdges, nodes } from "#graph/model.js";

const LISTED_MEMBERS = 2000;
const LISTED_HIDDEN_EDGES = 2000;
const keepsAlive = document.getElementById("selection").dataset.keepsAlive;

/** `actions` has `goTo(node)`, `frame(node)` and `search(text)`. */
export class Panel {
  #actions;

  constructor(actions) {
    this.#actions = actions;
    document.getElementById("overview").append(...this.#kernels());
    document.getElementById("hidden")?.append(this.#allHidden());
  }

  showResults(text, matches) {
    const lines = matches.map((node) => this.#link(node));
    const content = matches.length ? titled("Matches", lines) : [tag("p", "Nothing matches in this view.")];
    document.getElementById("results").replaceChildren(...(text.trim() ? content : []));
  }

  showNode(node) {
    document.getElementById("selection").replaceChildren(...(node ? this.#describe(node) : []));
    document.getElementById("panel").scrollTop = 0;
  }

  #describe(node) {
    const into = (edge) => edge.succ === node;
    const outOf = (edge) => edge.pred === node;
    const farEnd = (edge) => this.#link(into(edge) ? edge.pred : edge.succ, edge.via ? whyHidden(edge) : edge.note);
    const tensors = node.tensors.map((line) => tag("li", line));
    return [
      tag("h2", node.name),
      ...node.facts.map((fact) => tag("p", fact)),
      button("Fit with its neighbours", () => this.#actions.frame(node)),
      ...memberList(node.members),
      ...titled("Producers", edges.filter(into).map(farEnd)),
      ...titled("Consumers", edges.filter(outOf).map(farEnd)),
      ...titled("Hidden producers", hiddenEdges.filter(into).map(farEnd)),
      ...titled("Hidden consumers", hiddenEdges.filter(outOf).map(farEnd)),
      ...titled("Tensors", tensors),
    ];
  }

  #kernels() {
    const counts = new Map();
    for (const node of nodes) counts.set(node.kernel, (counts.get(node.kernel) ?? 0) + (node.members.length || 1));
    const line = ([kernel, count]) =>
      tag(
        "li",
        button(kernel, () => this.#actions.search(kernel)),
        ` \u00d7 ${count.toLocaleString("en")}`,
      );
    return titled("Kernels", [...counts].map(line));
  }

  #allHidden() {
    const line = (edge) => this.#link(edge.pred, `to ${edge.succ.name}, ${whyHidden(edge)}`);
    const rest = hiddenEdges.length > LISTED_HIDDEN_EDGES ? [tag("li", "Each node lists the others.")] : [];
    return tag("ul", ...hiddenEdges.slice(0, LISTED_HIDDEN_EDGES).map(line), ...rest);
  }

  #link(node, note = "") {
    return tag(
      "li",
      button(node.name, () => this.#actions.goTo(node)),
      tag("small", note),
    );
  }
}

function whyHidden(edge) {
  const reason = `implied through ${edge.via.name}`;
  return edge.retains ? `${reason}; ${keepsAlive}` : reason;
}

function memberList(members) {
  if (!members.length) return [];
  const rest = members.length > LISTED_MEMBERS ? " and more, which the search finds" : "";
  return [heading("Tasks", members.length), tag("p", members.slice(0, LISTED_MEMBERS).join(", "), rest)];
}

/** A list under its heading, or nothing if it is empty. */
function titled(title, items) {
  return items.length ? [heading(title, items.length), tag("ul", ...items)] : [];
}

function heading(title, count) {
  return tag("h3", `${title} (${count.toLocaleString("en")})`);
}

function button(text, onClick) {
  const element = tag("button", text);
  element.addEventListener("click", onClick);
  return element;
}

function tag(name, ...children) {
  const element = document.createElement(name);
  element.append(...children);
  return element;
}
