"""Scores the pose network on HaGRID's own landmarks: a folder with one JSON file for each of its poses.

People are split by their id. Those of `tuning` guided the training recipe, and those of `test` only its share of
finger hearts.
"""

import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import typer

from gesturewire.models.poses.network import SHIPPED_WEIGHTS, PoseNetwork
from pose_labels import HAGRID_POSES, best_label, print_scores

_ASPECT = 3 / 4  # The files do not give the pictures' sizes. Most are upright phone pictures.


def main(folder: Path, people: str = "test", weights: Path = SHIPPED_WEIGHTS) -> None:
    network, answers, users = PoseNetwork(weights), defaultdict[str, Counter[str]](Counter), set()
    for path in sorted(folder.glob("*.json")):
        for still in json.loads(path.read_bytes()).values():
            if people not in ("all", "tuning" if int(still["user_id"], 16) % 3 == 0 else "test"):
                continue
            users.add(still["user_id"])
            for label, landmarks in zip(still["labels"], still["landmarks"], strict=True):
                if landmarks:
                    points = np.array(landmarks) @ np.array([_ASPECT, 1j])
                    answers[label][best_label(network.probabilities(points))] += 1
    print(f"{len(users)} people, {len(answers.keys() & HAGRID_POSES)} of HaGRID's poses that are ours")
    print_scores(answers)


if __name__ == "__main__":
    typer.run(main)
