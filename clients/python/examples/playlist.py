"""Step through a playlist with swipes: python playlist.py [CAMERA] [SERVER]"""

import asyncio
import os
import sys

from gesturewire_client import DEFAULT_URL, Gesture, Start
from gesturewire_client.watching import watch

TRACKS = ["Morning", "Noon", "Evening", "Night"]
STEPS = {"swipe_left": 1, "swipe_right": -1}


async def main(camera: str = "0", server: str = DEFAULT_URL) -> None:
    position = 0
    async for message in watch(camera, server, Start(gestures=list(STEPS), token=os.environ.get("GESTUREWIRE_TOKEN"))):
        if isinstance(message, Gesture):
            position = (position + STEPS[message.label]) % len(TRACKS)
            print(f"Now playing: {TRACKS[position]}", flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
