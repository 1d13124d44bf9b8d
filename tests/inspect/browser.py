"""Drives Chromium through the DevTools protocol, over a pipe."""

import json
import os
import subprocess
import tempfile

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe --window-size=1280,1000"
).split()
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

    def open(self, path):
        self.events = []
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.evaluate(WAIT_UNTIL_DRAWN)

    def evaluate(self, code):
        reply = self.call(
            "Runtime.evaluate", expression=code, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["exceptionDetails"], self.seen("Runtime.exceptionThrown"))
        return reply["result"].get("value")

    def text(self, selector):
        return self.evaluate(f"document.querySelector({selector!r}).innerText")

    def click(self, selector, across=0.5, down=0.5):
        x, y = self.evaluate(
            f"""{{ const node = document.querySelector({selector!r});
            node.scrollIntoView({{block: "center"}});
            const box = node.getBoundingClientRect();
            [box.x + {across} * box.width, box.y + {down} * box.height] }}"""
        )
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def close(self):
        self.process.communicate()  # Chromium ends when its pipe does
        self.profile.cleanup()
