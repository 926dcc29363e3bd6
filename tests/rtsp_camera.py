"""A network camera on loopback: just enough RTSP to play a clip as H.264 over the control connection."""

import socketserver
import struct
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction

import av

SDP = "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"
PAYLOAD_BYTES = 60_000


def encode_units(path):
    """Each frame's H.264 units."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = 640, 480, "yuv420p", Fraction(1, 30)
    encoder.options = {"tune": "zerolatency", "preset": "ultrafast", "x264-params": f"slice-max-size={PAYLOAD_BYTES}"}
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
    for index, frame in enumerate(frames):
        frame.pts, frame.time_base = index, encoder.time_base
    packets = [bytes(packet) for frame in frames for packet in encoder.encode(frame)]
    return [[unit.rstrip(b"\0") for unit in packet.split(b"\0\0\1")[1:]] for packet in packets]


class Handler(socketserver.StreamRequestHandler):
    """Plays the clip once, in real time, and hangs up."""

    def handle(self):
        with suppress(OSError):
            while (method := self.answer()) and method != "PLAY":
                pass
            self.play()

    def answer(self):
        lines = list(iter(lambda: self.rfile.readline().decode().strip(), ""))
        if not lines:
            return None
        method, body = lines[0].split()[0], SDP if lines[0].startswith("DESCRIBE") else ""
        count = next(line for line in lines if line.startswith("CSeq"))
        headers = (
            f"{count}\r\nSession: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\nContent-Length: {len(body)}"
        )
        self.wfile.write(f"RTSP/1.0 200 OK\r\n{headers}\r\n\r\n{body}".encode())
        return method

    def play(self):
        seq, began = 0, time.monotonic()
        for index, units in enumerate(self.server.frames):
            time.sleep(max(began + index / 30 - time.monotonic(), 0))
            for unit in units:
                seq += 1
                packet = struct.pack(">BBHII", 0x80, 96 | (unit is units[-1]) << 7, seq, 3000 * index, 1) + unit
                self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)


@contextmanager
def rtsp_camera(path):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as camera:
        camera.frames, camera.daemon_threads = encode_units(path), True
        threading.Thread(target=camera.serve_forever, daemon=True).start()
        yield f"rtsp://127.0.0.1:{camera.server_address[1]}/live"
        camera.shutdown()
