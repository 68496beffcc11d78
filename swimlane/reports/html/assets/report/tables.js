// Tables that sort, fold when they are long, and fit a narrow window.

import { button, element } from "#timeline/dom.js";

const ROWS_WHEN_FOLDED = 12;
const LEAST_FOLDED_ROWS = 4;
const LONGEST_UNBROKEN = 12; // characters
const MOST_NARROW_COLUMNS = 4;

export function makeInteractive(table) {
  const rows = table.tBodies[0].rows;
  let isFolded = rows.length >= ROWS_WHEN_FOLDED + LEAST_FOLDED_ROWS;
  const fold = () => {
    for (const row of rows) row.classList.toggle("folded", isFolded && row.sectionRowIndex >= ROWS_WHEN_FOLDED);
  };
  const unfold = (event) => {
    isFolded = false;
    fold();
    event.target.remove();
  };

  labelCells(table);
  for (const cell of table.querySelectorAll("td.text")) letNamesWrap(cell.querySelector("a") ?? cell);
  if (isFolded) table.after(button("link unfold", unfold, `Show all ${rows.length} lines`));
  for (const head of table.querySelectorAll("th")) {
    head.querySelector("button").addEventListener("click", () => {
      sortBy(head, table);
      fold();
    });
  }
  fold();
}

/** In a narrow window, a table of many columns shows each line as a block, where each cell needs its own label. */
function labelCells(table) {
  const heads = [...table.tHead.rows[0].cells].map((head) => head.textContent);
  table.classList.toggle("many-columns", heads.length > MOST_NARROW_COLUMNS);
  for (const cell of table.querySelectorAll("td")) cell.dataset.label = heads[cell.cellIndex];
}

/** After an underscore, so that a table fits before its names turn into columns of letters. */
function letNamesWrap(node) {
  if (node.textContent.length <= LONGEST_UNBROKEN) return;
  const pieces = node.textContent.match(/[^_ ]{0,15}[_ ]|[^_ ]{1,16}/gu) ?? [];
  node.replaceChildren(...pieces.flatMap((piece, at) => (at ? [element("wbr"), piece] : piece)));
}

/** Text sorts upwards and figures from the largest; a second click reverses that. */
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
