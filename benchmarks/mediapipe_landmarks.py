"""Prints MediaPipe Hands' landmarks (lite, one hand) for a folder of JPEG files. Run it in MediaPipe's environment."""

import json
import sys
from pathlib import Path

import cv2
import mediapipe

if __name__ == "__main__":
    with mediapipe.solutions.hands.Hands(max_num_hands=1, model_complexity=0) as hands:
        files = sorted(Path(sys.argv[1]).iterdir())
        found = [hands.process(cv2.imread(str(file), cv2.IMREAD_COLOR_RGB)).multi_hand_landmarks for file in files]
    print(json.dumps([[(point.x, point.y) for point in hand[0].landmark] if hand else None for hand in found]))
