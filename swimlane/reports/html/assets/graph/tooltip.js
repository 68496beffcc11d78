// The drawing's own tooltips, shown at once rather than after the browser's delay.

const TOOLTIP_GAP_PX = 14;

export function showTooltips(svg) {
  const tooltip = document.getElementById("tooltip");
  for (const title of svg.querySelectorAll("title")) {
    title.parentElement.setAttribute("aria-label", title.textContent);
    title.remove();
  }
  document.addEventListener("pointermove", (event) => {
    const owner = event.target.closest?.(".node, .edge");
    tooltip.hidden = !owner;
    if (!owner) return;
    tooltip.textContent = owner.getAttribute("aria-label");
    tooltip.style.left = "0"; // so that it is measured with all the room it could have
    tooltip.style.left = `${beside(event.x, tooltip.offsetWidth, innerWidth)}px`;
    tooltip.style.top = `${beside(event.y, tooltip.offsetHeight, innerHeight)}px`;
  });
  svg.addEventListener("pointerleave", () => {
    tooltip.hidden = true;
  });
}

/** After the pointer if there is room, else before it. */
function beside(pointer, size, room) {
  const after = pointer + TOOLTIP_GAP_PX;
  return after + size <= room ? after : Math.max(pointer - TOOLTIP_GAP_PX - size, 0);
}
