// The graph page: either one node is selected, or a search has matches, or neither.

import { steer } from "#graph/gestures.js";
import { edges, edgesAt, findNodes, focusNode, neighbourhood, nodes, svg } from "#graph/model.js";
import { Panel } from "#graph/panel.js";
import { showTooltips } from "#graph/tooltip.js";
import { Viewport } from "#graph/viewport.js";

const searchBox = document.getElementById("search");
const viewport = new Viewport(svg);
const panel = new Panel({
  goTo,
  frame: (node) => viewport.fit(neighbourhood(node).map((each) => each.element)),
  search,
});

/** Without a node, clear the selection. */
function select(node) {
  highlight({ selected: node ? [node] : [], near: node ? [...neighbourhood(node), ...edgesAt(node)] : [] });
  panel.showResults("", []);
  panel.showNode(node);
}

function goTo(node) {
  select(node);
  viewport.reveal(node.element);
}

function search(text) {
  const matches = findNodes(text);
  searchBox.value = text;
  highlight({ match: matches });
  panel.showNode(null);
  panel.showResults(text, matches);
  if (matches.length) viewport.reveal(matches[0].element);
}

/** Give each class to its nodes and edges, and fade all others. */
function highlight(byClass) {
  for (const { element } of [...nodes, ...edges]) element.classList.remove("selected", "near", "match");
  for (const [name, members] of Object.entries(byClass)) {
    for (const { element } of members) element.classList.add(name);
  }
  svg.classList.toggle("narrowed", Object.values(byClass).flat().length > 0);
}

/** Where the most edges meet: a corner of a large layout is mostly empty. */
function busiestNode() {
  const degrees = nodes.map((node) => edgesAt(node).length);
  return nodes[degrees.indexOf(Math.max(...degrees))];
}

searchBox.addEventListener("input", () => search(searchBox.value));
searchBox.addEventListener("keydown", (event) => {
  const [best] = event.key === "Enter" ? findNodes(searchBox.value) : [];
  if (best) goTo(best);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") search("");
  if (event.key === "/" && event.target !== searchBox) {
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  }
});
steer(viewport, svg.parentElement, (element) => select(nodes[element.closest(".node")?.dataset.node]));
showTooltips(svg);
if (focusNode) panel.showNode(focusNode);
if (nodes.length) viewport.open((focusNode ?? busiestNode()).element);
