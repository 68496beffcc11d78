// A notebook's "Open in Perfetto" button. The UI answers PING with PONG once it can take a trace; nothing is uploaded.
// This runs as the button's `onclick`, where a bare `URL` or `open` would be the document's.

openInPerfetto(this);

function openInPerfetto(button) {
  const { ui, title, trace } = button.dataset;
  const origin = new window.URL(ui).origin;
  const tab = window.open(ui);
  if (!tab) {
    button.textContent = "Allow pop-ups for this page, then click again";
    return;
  }
  const timer = setInterval(() => (tab.closed ? stop() : tab.postMessage("PING", "*")), 100);
  window.addEventListener("message", send);

  function send(event) {
    if (event.source !== tab || event.origin !== origin || event.data !== "PONG") return;
    stop();
    const { buffer } = Uint8Array.from(atob(trace), (character) => character.charCodeAt(0));
    tab.postMessage({ perfetto: { buffer, title } }, origin);
  }

  function stop() {
    clearInterval(timer);
    window.removeEventListener("message", send);
  }
}
