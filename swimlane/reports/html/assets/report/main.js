// The report's entry point, and that of a notebook's timeline, which is a report without the text.

import { makeInteractive } from "#report/tables.js";
import { commandToCopy, swatch } from "#timeline/dom.js";
import { loadModel } from "#timeline/model.js";
import { Timeline } from "#timeline/timeline.js";

/** A jump is a step in the browser's history, so Back leads to the line that it came from, and to the earlier view. */
function linkPlaces(timeline) {
  for (const link of document.querySelectorAll("[data-place]")) {
    const place = JSON.parse(link.dataset.place);
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const { from: start, to: end } = timeline.state;
      history.replaceState({ start, end }, "");
      history.pushState({ place }, "");
      timeline.goTo(place);
    });
    const [kernel] = link.matches("td > *") ? timeline.kernelsAt(place) : [];
    if (kernel) link.prepend(swatch(kernel.colour));
  }
  addEventListener("popstate", ({ state }) => {
    if (state?.place) timeline.goTo(state.place);
    else if (state) timeline.state.show(state);
  });
}

for (const table of document.querySelectorAll("table")) makeInteractive(table);
for (const node of document.querySelectorAll(".command")) node.replaceWith(commandToCopy(node.textContent));

const timelineRoot = document.querySelector("#timeline");
if (timelineRoot) {
  const model = await loadModel(document.querySelector("#timeline-data").textContent);
  linkPlaces(new Timeline(timelineRoot, model));
}
