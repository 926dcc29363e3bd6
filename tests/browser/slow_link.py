"""A WebSocket relay on loopback that passes frames on slowly, like an overloaded server or a thin link."""

import queue
import threading
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from websockets.sync.server import serve


@contextmanager
def slow_link(port, seconds_a_frame):
    """`backlogs` gets, for each frame passed on, how many the client had sent and not had acked."""

    def relay(client):
        def take():
            with suppress(ConnectionClosed):
                for message in client:
                    counts.sent += isinstance(message, bytes)
                    waiting.put(message)
            waiting.put(None)

        def answer():
            with suppress(ConnectionClosed):
                for message in server:
                    counts.acked += '"ack"' in message
                    client.send(message)

        counts, waiting = SimpleNamespace(sent=0, acked=0), queue.Queue()
        with connect(f"ws://127.0.0.1:{port}/v1/stream") as server, suppress(ConnectionClosed):
            for job in (take, answer):
                threading.Thread(target=job, daemon=True).start()
            for message in iter(waiting.get, None):
                time.sleep(seconds_a_frame)
                link.backlogs.append(counts.sent - counts.acked)
                server.send(message)

    with serve(relay, "127.0.0.1", 0) as relay_server:
        link = SimpleNamespace(port=relay_server.socket.getsockname()[1], backlogs=[])
        threading.Thread(target=relay_server.serve_forever, daemon=True).start()
        yield link
