"""Runs MediaPipe Hands (lite, one hand) over a folder of JPEG files, in an environment with mediapipe==0.10.21."""

import json
import sys
import time
from pathlib import Path

import cv2
import mediapipe
import numpy as np


def track(folder: Path) -> dict[str, object]:
    files = [np.fromfile(path, np.uint8) for path in sorted(folder.iterdir())]
    with mediapipe.solutions.hands.Hands(max_num_hands=1, model_complexity=0) as hands:
        hands.process(np.zeros((480, 640, 3), np.uint8))
        began = time.process_time()
        results = [hands.process(cv2.imdecode(file, cv2.IMREAD_COLOR_RGB)).multi_hand_landmarks for file in files]
        cpu_seconds = time.process_time() - began
    landmarks = [[(point.x, point.y) for point in result[0].landmark] if result else None for result in results]
    return {"cpu_seconds": cpu_seconds, "landmarks": landmarks}


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print(json.dumps(track(Path(sys.argv[1]))))
