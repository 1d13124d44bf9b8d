"""Drives Chromium through the DevTools protocol, over a pipe."""

import json
import os
import subprocess
import tempfile

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe --window-size=1280,1000"
).split()
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27}
WAIT_UNTIL_DRAWN = """new Promise((resolve, reject) => {
    const start = Date.now();
    const poll = () => document.body?.dataset.ready ? resolve(true)
        : Date.now() - start > 60000 ? reject("the page never got ready") : setTimeout(poll, 10);
    poll();
})"""


class Browser:
    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = [*FLAGS, f"--user-data-dir={self.profile.name}"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        # The protocol wants descriptors 3 and 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.received, self.calls, self.events, self.session = b"", 0, [], {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.received:
            more = self.process.stdout.read1()
            if not more:
                raise RuntimeError("Chromium has ended, or is not on the PATH")
            self.received += more
        text, self.received = self.received.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self.receive()).get("id") != self.calls:
            pass
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def load(self, method, **params):
        self.events = []
        self.call(method, **params)
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.evaluate(WAIT_UNTIL_DRAWN)

    def open(self, path, fragment=""):
        self.load("Page.navigate", url=path.as_uri() + fragment)

    def go(self, steps):
        self.evaluate(
            f"""new Promise((resolve) => {{
            addEventListener("popstate", () => resolve(), {{once: true}});
            history.go({steps}) }})"""
        )

    def evaluate(self, code):
        reply = self.call(
            "Runtime.evaluate", expression=code, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["exceptionDetails"], self.seen("Runtime.exceptionThrown"))
        return reply["result"].get("value")

    def text(self, selector):
        return self.evaluate(f"document.querySelector({selector!r}).innerText")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({selector!r})].map(n => n.innerText)")

    def point(self, selector, across=0.5, down=0.5):
        return self.evaluate(
            f"""{{ const node = document.querySelector({selector!r});
            node.scrollIntoView({{block: "nearest"}});
            const box = node.getBoundingClientRect();
            [box.x + {across} * box.width, box.y + {down} * box.height] }}"""
        )

    def mouse(self, kind, x, y):
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def click(self, *place):
        self.drag(*[self.point(*place)] * 2)

    def drag(self, start, end):
        self.mouse("mousePressed", *start)
        if end != start:
            self.mouse("mouseMoved", *end)
        self.mouse("mouseReleased", *end)

    def press(self, *keys):
        for key in keys:
            details = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            text = key if len(key) == 1 else "\r" * (key == "Enter")
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **details)
            self.call("Input.dispatchKeyEvent", type="keyUp", **details)

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)

    def is_in_view(self, selector):
        """Whether the middle of each such element is in the window, with nothing over it."""
        return self.evaluate(
            f"""{{ const nodes = [...document.querySelectorAll({selector!r})];
            nodes.length > 0 && nodes.every((node) => {{
                const {{x, y, width, height}} = node.getBoundingClientRect();
                return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
            }}) }}"""
        )

    def close(self):
        self.process.communicate()  # Chromium ends when its pipe does
        self.profile.cleanup()
