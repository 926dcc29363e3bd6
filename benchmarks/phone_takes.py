"""Lays out phone videos named PERSON_GESTURE_TAKE.mp4 for `train` and `evaluate`. Third takes are the test split."""

import csv
from pathlib import Path

import typer

_APPLIANCE_GESTURES = ["fan_down", "fan_off", "fan_on", "fan_up", "thermostat"]


def main(videos: Path, out: Path, gesture: list[str] = _APPLIANCE_GESTURES, repeats: bool = True) -> None:
    """Some people make the gesture several times in a take. With --no-repeats, a second event is a mistake."""
    out.mkdir(parents=True)
    with (out / "labels.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", "label", "split", "repeats"])
        for path in sorted(videos.glob("*.mp4")):
            label, take = path.stem.partition("_")[2].rsplit("_", 1)
            if label in gesture:
                (out / path.name).symlink_to(path.resolve())
                table.writerow([path.name, label, "test" if take == "3" else "train", "yes" if repeats else "no"])


if __name__ == "__main__":
    typer.run(main)
