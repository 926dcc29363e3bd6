"""Pages whose clock, camera and socket move only when a test moves them, so that the machine's load plays no part."""

import json
import struct

from .pages import start_camera

_HEADER = struct.Struct(">2sBBId")
_FPS = 15

_STEPPED_CAMERA = """
    navigator.mediaDevices.getUserMedia = async () => {
        const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 48 });
        const stream = canvas.captureStream();
        canvas.getContext("2d").fillRect(0, 0, 64, 48);
        return stream;
    };
    let waiting = [];
    HTMLVideoElement.prototype.requestVideoFrameCallback = (callback) => waiting.push(callback);
    window.showFrame = () => waiting.splice(0).forEach((callback) => callback(performance.now()));
"""

_COUNT_MESSAGES = """
    window.heard = 0;
    const count = () => heard++;
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (data) {
        this.addEventListener("message", count);
        send.call(this, data);
    };
"""


class ScriptedServer:
    """Answers `start`, and then sends only what a test gives it. Each call returns once the page has heard."""

    def __init__(self, open_page, url, **options):
        self.socket = None
        self.time_ms = 0
        self._inbox, self._sent = [], 0
        self.page = open_page(url, before=self._prepare, **options)

    def _prepare(self, page):
        page.clock.install(time=0)
        page.clock.pause_at(3600)
        page.route_web_socket("**/v1/stream", self._route)
        page.add_init_script(_STEPPED_CAMERA)
        page.add_init_script(f"{{{_COUNT_MESSAGES}}}")

    def _route(self, socket):
        self.socket = socket
        socket.on_message(lambda data: self._inbox.append(data))

    def _until(self, condition):
        # Playwright calls the route's handlers only while it is being called itself.
        for _ in range(6000):
            if condition():
                return
            self.page.wait_for_timeout(10)
        raise TimeoutError("waited in vain")

    def _receive(self):
        self._until(lambda: self._inbox)
        return self._inbox.pop(0)

    def _deliver(self, *messages):
        for message in messages:
            self.socket.send(json.dumps(message))
        self._sent += len(messages)
        self._until(lambda: self.page.evaluate("heard") == self._sent)

    def _capture(self, after_ms):
        """Moves the clock on, and returns the number of the frame that the page then sends."""
        self.page.clock.run_for(after_ms)
        self.page.evaluate("showFrame()")
        *_, seq, self.time_ms = _HEADER.unpack_from(self._receive())
        return seq

    def _answer(self, start):
        return {"type": "ready", "fps": _FPS, "max_in_flight": 1}

    def accept(self):
        """Waits for the page's next `start`, and returns it."""
        self.start = json.loads(self._receive())
        self._deliver(self._answer(self.start))
        return self.start

    def started(self):
        start_camera(self.page)
        self.accept()
        return self.page

    def reconnect(self):
        self.socket.close()
        self._until(lambda: self.page.clock.run_for(50) or self._inbox)
        self.accept()

    def send(self, kind, **fields):
        self._deliver({"type": kind, "person": 0, "time_ms": self.time_ms, **fields})

    def frame(self, after_ms=100, **fields):
        """Has the page send a frame, and answers with an ack that has these fields."""
        seq = self._capture(after_ms)
        self._deliver({"type": "ack", "seq": seq, "status": "processed", "hands": [], "faces": [], **fields})

    def wait(self, seconds, **fields):
        for _ in range(seconds):
            self.frame(1000, **fields)

    def point(self, phase, selector, angle=0, **fields):
        box, screen = self.page.locator(selector).first.bounding_box(), self.page.viewport_size
        x, y = (box["x"] + box["width"] / 2) / screen["width"], (box["y"] + box["height"] / 2) / screen["height"]
        self.send("pointer", phase=phase, x=x, y=y, angle=angle, **fields)


class FilmedServer(ScriptedServer):
    """Passes the page's session to a real server as a lossless one, with footage in place of the camera's pictures."""

    def __init__(self, open_page, url, wire, **options):
        self.wire = wire
        super().__init__(open_page, url, **options)

    def _answer(self, start):
        return self.wire.start(**start, mode="lossless")

    def play(self, images):
        """The JPEG images are those of a camera at 30 fps, of which the page takes every second one."""
        for image in images[::2]:
            self.wire.seq = self._capture(round(1000 / _FPS))
            self.wire.frame(image, self.time_ms)
            answers = [self.wire.read()]
            while answers[-1]["type"] != "ack":
                answers.append(self.wire.read())
            self._deliver(*answers)
