"""A network camera on loopback: just enough RTSP to play a clip as H.264, over TCP or only over UDP."""

import re
import socket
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
    """Encode a clip as H.264, and return each frame's NAL units."""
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
        with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as self.udp:
            self.udp.bind(("127.0.0.1", 0))
            while (method := self.answer()) and method != "PLAY":
                pass
            if method:
                self.play()

    def answer(self):
        lines = list(iter(lambda: self.rfile.readline().decode().strip(), ""))
        if not lines:
            return None
        method, body = lines[0].split()[0], SDP if lines[0].startswith("DESCRIBE") else ""
        count = next(line for line in lines if line.startswith("CSeq"))
        status, transport = self.set_up("\n".join(lines)) if method == "SETUP" else ("200 OK", "")
        headers = f"{count}\r\nSession: 1\r\n{transport}Content-Length: {len(body)}"
        self.wfile.write(f"RTSP/1.0 {status}\r\n{headers}\r\n\r\n{body}".encode())
        return method

    def set_up(self, request):
        """Return the status and the Transport header that answer a SETUP request."""
        ports = re.search(r"client_port=(\d+)-\d+", request)
        self.server.transports.append("udp" if ports else "tcp")
        if bool(ports) != self.server.udp_only:
            return "461 Unsupported Transport", ""
        if not ports:
            return "200 OK", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
        self.udp.connect(("127.0.0.1", int(ports[1])))
        own = self.udp.getsockname()[1]
        return "200 OK", f"Transport: RTP/AVP;unicast;{ports[0]};server_port={own}\r\n"

    def play(self):
        seq, began = 0, time.monotonic()
        for index, units in enumerate(self.server.frames):
            time.sleep(max(began + index / 30 - time.monotonic(), 0))
            for unit in units:
                seq += 1
                packet = struct.pack(">BBHII", 0x80, 96 | (unit is units[-1]) << 7, seq, 3000 * index, 1) + unit
                if self.server.udp_only:
                    self.udp.send(packet)
                else:
                    self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)


@contextmanager
def rtsp_camera(path, udp_only=False, transports=None):
    """Yield the camera's URL. Each transport that a client asks for is added to `transports`."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as camera:
        camera.frames, camera.daemon_threads = encode_units(path), True
        camera.udp_only, camera.transports = udp_only, [] if transports is None else transports
        threading.Thread(target=camera.serve_forever, daemon=True).start()
        yield f"rtsp://127.0.0.1:{camera.server_address[1]}/live"
        camera.shutdown()
