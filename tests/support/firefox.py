"""Headless Firefox that looks up no host, driven by WebDriver BiDi. Playwright drives only a build of its own."""

import json
import subprocess
from contextlib import closing, contextmanager
from itertools import count

from websocket import create_connection

from tests.support.programs import required

ENTER = "\ue007"
_PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0}
_LISTENING = "WebDriver BiDi listening on "
_TIMEOUT_S = 120
_POLL = """new Promise((done) => {
  const look = () => (%s) ? requestAnimationFrame(() => requestAnimationFrame(() => done())) : setTimeout(look, 20);
  look();
})"""


@contextmanager
def firefox_page(profile):
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [required("firefox-esr", "FIREFOX"), "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if line.startswith(_LISTENING)).split()[-1]
            with closing(create_connection(f"{url}/session", _TIMEOUT_S, suppress_origin=True)) as socket:
                yield FirefoxPage(socket)
        finally:
            process.kill()


class FirefoxPage:
    def __init__(self, socket):
        self.errors = []  # of the page's scripts
        self._socket = socket
        self._ids = count()
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def command(self, method, **params):
        return self._send(method, context=self._context, **params)

    def open(self, path):
        self.command("browsingContext.setViewport", viewport={"width": 1280, "height": 800})
        self.command("browsingContext.navigate", url=path.as_uri(), wait="complete")

    def evaluate(self, expression):
        """Its value, by way of JSON."""
        script = f"Promise.resolve({expression}).then((value) => JSON.stringify(value ?? null))"
        answer = self._send("script.evaluate", expression=script, target={"context": self._context}, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def wait_until(self, condition="true"):
        """And until the page is painted again."""
        self.evaluate(_POLL % condition)

    def text(self, selector):
        return " ".join(self.evaluate(f"document.querySelector({json.dumps(selector)}).innerText").split())

    def box(self, selector):
        """Once it is in view."""
        node = f"document.querySelector({json.dumps(selector)})"
        return self.evaluate(f"({node}.scrollIntoView({{block: 'nearest'}}), {node}.getBoundingClientRect())")

    def click(self, x, y, times=1):
        press = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self._act("pointer", [{"type": "pointerMove", "x": round(x), "y": round(y)}, *press * times])

    def click_on(self, selector):
        box = self.box(selector)
        self.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def press(self, keys):
        self._act("key", [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        self.command("input.performActions", actions=[{"type": device, "id": device, "actions": actions}])
        self.wait_until()

    def _send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv())).get("id") != number:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]
