// Puts what needs scripts into a notebook's output, in the place of what stood in for it.

// biome-ignore lint/correctness/noUnusedVariables: the template that includes this file calls it
function goLive(output, html, css, followsPicture) {
  output.innerHTML = `<style>${css}</style>${html}`;
  output.firstChild.className = followsPicture ? "swimlane-live swimlane-after-picture" : "swimlane-live";

  // Keys that are pressed in a frame never reach the notebook, so the frame reports the one that saves it.
  const frame = output.querySelector("iframe");
  if (!frame) return;
  window.addEventListener("message", ({ source, data }) => {
    if (!source || source !== frame.contentWindow || !data.save) return;
    const key = { key: "s", code: "KeyS", keyCode: 83, ctrlKey: data.ctrlKey, metaKey: data.metaKey };
    frame.dispatchEvent(new KeyboardEvent("keydown", { ...key, bubbles: true, cancelable: true }));
  });
}
