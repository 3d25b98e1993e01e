"""Headless Chromium, driven through its DevTools protocol on a pair of pipes."""

import base64
import fcntl
import json
import os
import select
import shutil
import signal
import subprocess
import time
import unittest

import support

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --remote-debugging-pipe""".split()


class Browser:
    """One tab. A script error or a request for anything but the page fails the step it is in."""

    def __init__(self):
        found = map(shutil.which, ("chromium", "google-chrome"))
        # A snap has a /tmp of its own, so it cannot see the pages.
        program = next((path for path in found if path and not path.startswith("/snap/")), None)
        if not program:
            raise unittest.SkipTest("chromium is not installed, or only as a snap")
        (commands, self._commands), (self._replies, replies) = os.pipe(), os.pipe()

        def pipes_place():
            spares = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (commands, replies)]
            for spare, place in zip(spares, (3, 4)):
                os.dup2(spare, place)

        flags = [*FLAGS, f"--user-data-dir={support.new_folder()}"]
        self._process = subprocess.Popen(
            [program, *flags, *(["--no-sandbox"] if os.geteuid() == 0 else []), "about:blank"],
            preexec_fn=pipes_place,
            close_fds=False,
            start_new_session=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        os.close(commands)
        os.close(replies)
        self._pending, self._serial, self._session, self._events = b"", 0, {}, []
        self._downloads = support.new_folder()
        self.call(
            "Browser.setDownloadBehavior", behavior="allow", downloadPath=str(self._downloads)
        )
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def close(self):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        os.close(self._commands)
        os.close(self._replies)

    def _receive(self):
        while b"\0" not in self._pending:
            ready = select.select([self._replies], [], [], support.TIMEOUT_S)[0]
            more = os.read(self._replies, 1 << 20) if ready else b""
            assert more, "Chromium ended, or does not answer"
            self._pending += more
        text, self._pending = self._pending.split(b"\0", 1)
        message = json.loads(text)
        method, details = message.get("method"), message.get("params")
        self._events.append(method)
        assert method not in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"), details
        assert method != "Log.entryAdded" or details["entry"]["level"] != "error", details
        assert method != "Network.requestWillBeSent" or details["type"] == "Document", details
        return message

    def call(self, method, **params):
        self._serial += 1
        request = {"id": self._serial, "method": method, "params": params, **self._session}
        os.write(self._commands, json.dumps(request).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._serial:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, path, width=1280, height=900, theme="light"):
        """Returns once the page is drawn."""
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        scheme = {"name": "prefers-color-scheme", "value": theme}
        self.call("Emulation.setEmulatedMedia", features=[scheme])
        self._events.clear()
        self.call("Page.navigate", url=path.resolve().as_uri())
        while "Page.loadEventFired" not in self._events:
            self._receive()
        self.value("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def value(self, script):
        options = {"returnByValue": True, "awaitPromise": True, "userGesture": True}
        result = self.call("Runtime.evaluate", expression=script, **options)
        assert "exceptionDetails" not in result, result["exceptionDetails"]
        return result["result"].get("value")

    def each(self, selector, expression="e.textContent"):
        """The expression's value for each element `e` that the selector finds."""
        return self.value(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})"
        )

    def press(self, selector, *keys):
        """Gives the focus to an element, and presses keys."""
        self.value(f"document.querySelector({json.dumps(selector)}).focus()")
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def download(self, selector):
        """Presses a button, and returns the text of the file that it saves."""
        self.press(selector, "Enter")
        deadline = time.monotonic() + support.TIMEOUT_S
        while not (saved := [p for p in self._downloads.glob("*.svg") if p.stat().st_size]):
            assert time.monotonic() < deadline, "nothing was saved"
            time.sleep(0.01)
        text = saved[0].read_text()
        saved[0].unlink()
        return text

    def screenshot(self, **options):
        return base64.b64decode(self.call("Page.captureScreenshot", **options)["data"])
