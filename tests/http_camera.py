"""Cameras and file servers on loopback that speak HTTP."""

import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, takewhile

_CHUNKED = {"Transfer-Encoding": "chunked"}


@contextmanager
def http_server(respond, port=0):
    """Yield the URL of a server that answers with `respond(path)`: a status, headers and the body's chunks."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, chunks = respond(self.path)
            with suppress(OSError):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                for chunk in takewhile(lambda _: not stopped.is_set(), chunks):
                    self.wfile.write(chunk)

        def log_message(self, *_):
            """Log nothing, so that a test can search its output for leaked paths."""

    stopped = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            stopped.set()
            server.shutdown()


def serving_bytes(data, with_length=True):
    headers = {"Content-Length": len(data)} if with_length else _CHUNKED
    return http_server(lambda _: (200, headers, [data] if with_length else _chunked([data])))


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
