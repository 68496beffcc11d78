// In a notebook's frame, Ctrl+S is meant for the notebook. `live.js` passes it on.

window.addEventListener("keydown", (event) => {
  const { key, ctrlKey, metaKey } = event;
  if (key !== "s" || !(ctrlKey || metaKey)) return;
  event.preventDefault();
  window.parent.postMessage({ save: true, ctrlKey, metaKey }, "*");
});
