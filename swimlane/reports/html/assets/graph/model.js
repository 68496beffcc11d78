// The graph: what the page was told about each node, joined to what Graphviz drew.

const data = JSON.parse(document.getElementById("data").textContent);

export const svg = document.querySelector("#canvas svg");

export const nodes = data.nodes.map((node, at) => ({
  ...node,
  element: svg.querySelector(`[data-node="${at}"]`),
}));

export const edges = [...svg.querySelectorAll("[data-pred]")].map((element) => ({
  pred: nodes[element.dataset.pred],
  succ: nodes[element.dataset.succ],
  note: element.querySelector("title").textContent.split("\n").slice(1).join("\n"),
  element,
}));

/** Those that a longer path implies, and that are not drawn. */
export const hiddenEdges = data.hidden.map(({ pred, succ, via, retains }) => ({
  pred: nodes[pred],
  succ: nodes[succ],
  via: nodes[via],
  retains,
}));

/** The node of `--task`, if there is one. */
export const focusNode = nodes[data.focus];

export function edgesAt(node) {
  return edges.filter((edge) => edge.pred === node || edge.succ === node);
}

/** The node itself, its producers and its consumers. */
export function neighbourhood(node) {
  return [node, ...edgesAt(node).flatMap((edge) => [edge.pred, edge.succ])];
}

/** Nodes whose name or tasks hold the text, or whose id it is. Exact matches come first, so t1 precedes t10. */
export function findNodes(text) {
  const wanted = text.trim().toLowerCase();
  if (!wanted) return [];
  const isExact = (node) =>
    [node.kernel.toLowerCase(), node.label, node.id].includes(wanted) || node.members.includes(wanted);
  const isPartial = (node) =>
    node.name.toLowerCase().includes(wanted) || node.members.some((member) => member.includes(wanted));
  return [...new Set([...nodes.filter(isExact), ...nodes.filter(isPartial)])];
}
