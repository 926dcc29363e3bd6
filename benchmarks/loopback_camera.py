"""A network camera on loopback: just enough RTSP to play H.264 in real time, over TCP or only over UDP."""

import re
import socket
import socketserver
import struct
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from typing import Self

import av

from gesturewire.arrays import Pixels

Units = list[bytes]
"""One frame's NAL units."""

_SDP = "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"
_PAYLOAD_BYTES = 60_000


def encode_h264(pictures: Iterable[Pixels], fps: int, **options: str) -> list[Units]:
    """Encode RGB pictures with no B-frames, as cameras do. The result starts with a key frame, so it can be looped."""
    first = next(rest := iter(pictures))
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = first.shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1, fps), 1
    slices = f"slice-max-size={_PAYLOAD_BYTES}"
    encoder.options = {"tune": "zerolatency", "preset": "ultrafast", "x264-params": slices} | options
    packets: list[bytes] = []
    for index, picture in enumerate(chain([first], rest)):
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        frame.pts, frame.time_base = index, encoder.time_base
        packets += map(bytes, encoder.encode(frame))
    return [[unit.rstrip(b"\0") for unit in packet.split(b"\0\0\1")[1:]] for packet in packets]


class RtspCamera(socketserver.ThreadingTCPServer):
    """While it is entered, it plays `frames()` to each client and then hangs up."""

    daemon_threads = allow_reuse_address = True

    def __init__(self, frames: Callable[[], Iterable[Units]], fps: int, port: int = 0, udp_only: bool = False) -> None:
        super().__init__(("127.0.0.1", port), _Connection)
        self.frames, self.fps, self.udp_only, self.running = frames, fps, udp_only, True
        self.port = self.server_address[1]
        self.url = f"rtsp://127.0.0.1:{self.port}/live"
        self.transports: list[str] = []
        """Each transport that a client has asked for."""

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.running = False
        self.shutdown()
        self.server_close()


class _Connection(socketserver.StreamRequestHandler):
    server: RtspCamera

    def handle(self) -> None:
        with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as udp:
            udp.bind(("127.0.0.1", 0))
            while (method := self._answer(udp)) and method != "PLAY":
                pass
            if method:
                self._play(udp)

    def _answer(self, udp: socket.socket) -> str | None:
        lines = list(iter(lambda: self.rfile.readline().decode().strip(), ""))
        if not lines:
            return None
        method, body = lines[0].split()[0], _SDP if lines[0].startswith("DESCRIBE") else ""
        count = next(line for line in lines if line.startswith("CSeq"))
        status, transport = self._set_up("\n".join(lines), udp) if method == "SETUP" else ("200 OK", "")
        headers = f"{count}\r\nSession: 1\r\n{transport}Content-Length: {len(body)}"
        self.wfile.write(f"RTSP/1.0 {status}\r\n{headers}\r\n\r\n{body}".encode())
        return method

    def _set_up(self, request: str, udp: socket.socket) -> tuple[str, str]:
        """The status and the Transport header that answer a SETUP request."""
        ports = re.search(r"client_port=(\d+)-\d+", request)
        self.server.transports.append("udp" if ports else "tcp")
        if bool(ports) != self.server.udp_only:
            return "461 Unsupported Transport", ""
        if not ports:
            return "200 OK", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
        udp.connect(("127.0.0.1", int(ports[1])))
        return "200 OK", f"Transport: RTP/AVP;unicast;{ports[0]};server_port={udp.getsockname()[1]}\r\n"

    def _play(self, udp: socket.socket) -> None:
        seq, began, fps = 0, time.monotonic(), self.server.fps
        for index, units in enumerate(self.server.frames()):
            time.sleep(max(began + index / fps - time.monotonic(), 0))
            if not self.server.running:
                return
            for unit in units:
                seq, kind = (seq + 1) % 2**16, 96 | (unit is units[-1]) << 7
                packet = struct.pack(">BBHII", 0x80, kind, seq, 90_000 * index // fps % 2**32, 1) + unit
                if self.server.udp_only:
                    udp.send(packet)
                else:
                    self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
