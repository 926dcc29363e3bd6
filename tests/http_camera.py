"""Cameras and file servers on loopback that speak HTTP."""

import re
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, takewhile

_CHUNKED = {"Transfer-Encoding": "chunked"}


@contextmanager
def http_server(respond, port=0, tls=None):
    """Yield the URL of a server that answers with `respond(request)`: a status, headers and the body's chunks.

    A header with a list of values is sent once for each.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, chunks = respond(self)
            with suppress(OSError):
                self.send_response(status)
                for name, values in headers.items():
                    for value in values if isinstance(values, list) else [values]:
                        self.send_header(name, value)
                self.end_headers()
                for chunk in takewhile(lambda _: not stopped.is_set(), chunks):
                    self.wfile.write(chunk)

        def log_message(self, *_):
            """Log nothing, so that a test can search its output for leaked paths."""

    stopped = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            stopped.set()
            server.shutdown()


def serving_bytes(data, with_length=True):
    headers = {"Content-Length": len(data)} if with_length else _CHUNKED
    return http_server(lambda _: (200, headers, [data] if with_length else _chunked([data])))


def serve_file(request, data):
    """Answer as a web server does, with the range of bytes that was asked for."""
    first, last = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers["Range"]).groups()
    part = data[int(first) : int(last) + 1 if last else None]
    content_range = f"bytes {first}-{int(first) + len(part) - 1}/{len(data)}"
    return 206, {"Content-Length": len(part), "Content-Range": content_range}, [part]


def _chunked(chunks):
    for chunk in chain(chunks, [b""]):
        yield b"%x\r\n%b\r\n" % (len(chunk), chunk)


def mjpeg_camera(images, fps, multipart=True, port=0):
    """Serve a camera that shows the images once to each client, in real time."""

    def chunks():
        began = time.monotonic()
        for index, image in enumerate(images):
            time.sleep(max(began + index / fps - time.monotonic(), 0))
            part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(image), image)
            yield part if multipart else image

    headers = {"Content-Type": "multipart/x-mixed-replace; boundary=frame"} if multipart else {}
    return http_server(lambda _: (200, headers | _CHUNKED, _chunked(chunks())), port)
