"""Draws a clip's thumbnails. Places are in view heights, and a thumbnail is a squeezed view."""

import math

import cv2
import numpy as np

from gesturewire.arrays import Floats, Integers, Points
from gesturewire.kernels import kernel


def paste(pictures: Floats, sprite: Floats, shifts: Points, turns: Points, aspect: float) -> None:
    """Lay an RGBA sprite over each picture, shifted and then turned about the middle. Its edges are repeated."""
    middle, back = (len(sprite) - 1) / 2, turns.conjugate()
    matrices = np.empty((len(pictures), 2, 3))
    matrices[:, 0, 0], matrices[:, 0, 1] = back.real, -back.imag / aspect
    matrices[:, 1, 0], matrices[:, 1, 1] = back.imag * aspect, back.real
    moved = len(sprite) * np.column_stack([shifts.real / aspect, shifts.imag])
    matrices[..., 2] = middle * (1 - matrices[..., :2].sum(axis=2)) - moved
    layer, flags = sprite, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for picture, matrix, moves in zip(pictures, matrices, (shifts != 0).tolist(), strict=True):
        if moves:
            layer = np.asarray(cv2.warpAffine(sprite, matrix, sprite.shape[:2], None, flags, cv2.BORDER_REPLICATE))
        _blend(picture, layer)


@kernel
def _blend(picture: Floats, layer: Floats) -> None:
    for y in range(len(layer)):
        for x in range(len(layer)):
            if layer[y, x, 3] > 0:
                for colour in range(3):
                    picture[y, x, colour] += layer[y, x, 3] * (layer[y, x, colour] - picture[y, x, colour])


@kernel
def draw_limb(
    pictures: Floats, joints: Points, earlier: Points, bones: Integers, radii: Floats, colours: Floats, aspect: float
) -> None:
    """Draw each frame's bones as capsules, blurred along the way from their `earlier` places. Colours are RGBA."""
    size = pictures.shape[1]
    canvas, total = np.empty(pictures.shape[1:], np.float32), np.empty(pictures.shape[1:], np.float32)
    flat_canvas, flat_total = canvas.reshape(-1), total.reshape(-1)
    for frame in range(len(pictures)):
        picture, blur, top = pictures[frame].reshape(-1), 0.0, np.inf
        for joint in range(joints.shape[1]):
            blur, top = (
                max(blur, abs(joints[frame, joint] - earlier[frame, joint])),
                min(top, joints[frame, joint].imag),
            )
        steps = int(min(1 + 22 * blur, 5)) * (top < 1.3)
        for step in range(steps):
            for index in range(len(picture)):
                flat_canvas[index] = picture[index]
            for bone in range(len(bones)):
                first, second, back = bones[bone, 0], bones[bone, 1], step / steps
                start = joints[frame, first] + back * (earlier[frame, first] - joints[frame, first])
                end = joints[frame, second] + back * (earlier[frame, second] - joints[frame, second])
                _draw_capsule(canvas, start * size, end * size, radii[frame, bone] * size, colours[frame, bone], aspect)
            for index in range(len(picture)):
                flat_total[index] = flat_canvas[index] + (flat_total[index] if step else np.float32(0))
        for index in range(len(picture) if steps else 0):
            picture[index] = flat_total[index] / np.float32(steps)


@kernel
def _draw_capsule(canvas: Floats, start: complex, end: complex, radius: float, colour: Floats, aspect: float) -> None:
    size, along, soft = len(canvas), end - start, (1 + aspect) / 2
    length, margin = along.real**2 + along.imag**2 + 1e-9, radius + soft / 2
    left, right = (min(start.real, end.real) - margin) / aspect, (max(start.real, end.real) + margin) / aspect
    for y in range(
        max(int(min(start.imag, end.imag) - margin), 0), min(int(max(start.imag, end.imag) + margin) + 1, size)
    ):
        for x in range(max(int(left), 0), min(int(right) + 1, size)):
            dx, dy = (x + 0.5) * aspect - start.real, y + 0.5 - start.imag
            share = min(max((dx * along.real + dy * along.imag) / length, 0.0), 1.0)
            squared = (dx - share * along.real) ** 2 + (dy - share * along.imag) ** 2
            if squared < margin * margin:
                opacity = min((margin - math.sqrt(squared)) / soft, 1.0) * colour[3]
                for channel in range(3):
                    canvas[y, x, channel] += opacity * (colour[channel] - canvas[y, x, channel])
