"""Draws what the engine makes of a camera's picture, to aim the camera by."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFont

from gesturewire.arrays import Depths, Pixels
from gesturewire.engine.result import Result
from gesturewire.perception.observation import Box
from gesturewire.perception.region_of_interest import RegionOfInterest

_REGION, _PERSON, _HAND = "#ffd400", "#00e676", "#00c8ff"


def save_snapshot(upright: Pixels | Depths, region: RegionOfInterest, result: Result, path: Path) -> None:
    """Save the picture with its region, each person's face, view and hand, and rulers in the region's units."""
    whole = Image.fromarray(upright)
    size, unit = np.array(whole.size), max(round(max(whole.size) / 480), 1)

    def pixels(places: list[complex]) -> list[list[float]]:
        return (region.to_client(np.array(places), result.aspect) * size).tolist()  # type: ignore[no-any-return]

    def corners(box: Box) -> tuple[int, int, int, int]:
        (x1, top), (x2, bottom) = pixels([complex(box.left, box.top), complex(box.right, box.bottom)])
        return round(min(x1, x2)), round(top), round(max(x1, x2)), round(bottom)

    picture, watched = ImageEnhance.Brightness(whole).enhance(0.45), corners(Box(0, 0, result.aspect, 1))
    picture.paste(whole.crop(watched), watched[:2])
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(max(10 * unit, 12))

    def write(x: float, y: float, text: str, anchor: str, colour: str = "white") -> None:
        draw.text((x, y), text, colour, font, anchor, stroke_width=unit, stroke_fill="black")

    draw.rectangle(watched, outline=_REGION, width=2 * unit)
    for person in result.people:
        if person.face:
            left, _, _, bottom = face = corners(person.face)
            draw.rectangle(corners(person.view), outline=_PERSON, width=unit)
            draw.rectangle(face, outline=_PERSON, width=2 * unit)
            write(left, bottom + unit, f"person {person.id}", "la", _PERSON)
        for x, y in (point for hand in person.hands for point in pixels(hand.points.tolist())):
            draw.circle((x, y), 2 * unit, _HAND)
    for tenth in range(1, 10):
        x, y = (size * tenth / 10).tolist()
        draw.line([(x, 0), (x, 6 * unit)], "white", unit)
        draw.line([(0, y), (6 * unit, y)], "white", unit)
        write(x, 7 * unit, f"0.{tenth}", "ma")
        write(8 * unit, y, f"0.{tenth}", "lm")
    picture.save(path, quality=90)
