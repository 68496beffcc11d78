// The report's entry point, and that of a notebook's timeline, which is a report without the text.

import { makeInteractive } from "#report/tables.js";
import { swatch } from "#timeline/dom.js";
import { loadModel } from "#timeline/model.js";
import { Timeline } from "#timeline/timeline.js";

function linkPlaces(timeline) {
  for (const link of document.querySelectorAll("[data-place]")) {
    const place = JSON.parse(link.dataset.place);
    link.addEventListener("click", (event) => {
      event.preventDefault();
      timeline.goTo(place);
    });
    const [kernel] = link.matches("td > *") && place.kernels ? timeline.kernelsNamed(place.kernels) : [];
    if (kernel) link.prepend(swatch(kernel.colour));
  }
}

for (const table of document.querySelectorAll("table")) makeInteractive(table);

const timelineRoot = document.querySelector("#timeline");
if (timelineRoot) {
  const model = await loadModel(document.querySelector("#timeline-data").textContent);
  linkPlaces(new Timeline(timelineRoot, model));
}
