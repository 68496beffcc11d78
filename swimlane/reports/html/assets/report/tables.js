// A click on a column's head sorts by it: text upwards, figures from the largest, and the reverse on a second click.

export function makeSortable(table) {
  for (const head of table.querySelectorAll("th")) {
    head.querySelector("button").addEventListener("click", () => sortBy(head, table));
  }
}

function sortBy(head, table) {
  const isText = head.classList.contains("text");
  const order = head.getAttribute("aria-sort");
  const ascending = order ? order === "descending" : isText;
  const compare = isText ? compareTexts : compareFigures;
  const sign = ascending ? 1 : -1;
  const body = table.tBodies[0];

  for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  body.append(...[...body.rows].sort((a, b) => sign * compare(a.cells[head.cellIndex], b.cells[head.cellIndex])));
}

function compareTexts(a, b) {
  return a.textContent.localeCompare(b.textContent, "en", { numeric: true });
}

function compareFigures(a, b) {
  return figureIn(a) - figureIn(b);
}

/** A time's title holds its microseconds, whatever unit it is shown in. */
function figureIn(cell) {
  const figure = Number.parseFloat((cell.title || cell.textContent).replaceAll(",", ""));
  return Number.isNaN(figure) ? -Number.MAX_VALUE : figure;
}
