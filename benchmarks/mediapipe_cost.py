"""Prints the CPU seconds that MediaPipe Hands (lite, two hands) takes for each folder of JPEG files that it is told of.

Run it in MediaPipe's environment. It reads the folders' names from standard input.
"""

import sys
import time
from pathlib import Path

import cv2
import mediapipe
import numpy as np

if __name__ == "__main__":
    cv2.setNumThreads(1)
    for line in sys.stdin:
        files = [np.fromfile(path, np.uint8) for path in sorted(Path(line.strip()).iterdir())]
        with mediapipe.solutions.hands.Hands(max_num_hands=2, model_complexity=0) as hands:
            hands.process(np.zeros((64, 64, 3), np.uint8))  # The first call loads the networks.
            began = time.process_time()
            for file in files:
                hands.process(cv2.imdecode(file, cv2.IMREAD_COLOR_RGB))
            print(time.process_time() - began, flush=True)
