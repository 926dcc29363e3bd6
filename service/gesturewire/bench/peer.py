"""The baseline: MediaPipe Hands (lite) behind a minimal WebSocket server, run in its own environment."""

import asyncio
import socket
from contextlib import suppress

import cv2
import mediapipe
import numpy as np
import uvicorn
from fastapi import FastAPI, WebSocket, WebSocketDisconnect

_HEADER_BYTES = 16

app = FastAPI()


@app.get("/readyz")
async def readyz() -> None: ...


@app.websocket("/v1/stream")
async def stream(client: WebSocket, max_hands: int = 1) -> None:
    def track(message: bytes) -> bool:
        pixels = cv2.imdecode(np.frombuffer(message, np.uint8, offset=_HEADER_BYTES), cv2.IMREAD_COLOR_RGB)
        return bool(hands.process(pixels).multi_hand_landmarks)

    await client.accept()
    await client.receive_text()
    with (
        mediapipe.solutions.hands.Hands(max_num_hands=max_hands, model_complexity=0) as hands,
        suppress(WebSocketDisconnect),
    ):
        await client.send_json({"type": "ready"})
        while True:
            message = await client.receive_bytes()
            seen = await asyncio.to_thread(track, message)
            await client.send_json(
                {"type": "ack", "seq": int.from_bytes(message[4:8]), "status": "processed", "hand": seen}
            )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error", ws_per_message_deflate=False)).run([listener])
