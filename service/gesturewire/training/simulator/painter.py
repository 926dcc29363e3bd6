"""Renders a performance as the thumbnails from which the motion maps are computed.

Crude shapes are enough at this size. The realism goes into what fools frame differencing: blur, low contrast, shadows,
exposure, noise, other people and a moving camera.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from gesturewire.arrays import Floats, Integers, Pixels, Points
from gesturewire.perception.motion import THUMBNAIL_SIZE
from gesturewire.training.simulator.actor import ease
from gesturewire.training.simulator.performance import Arm, Performance
from gesturewire.training.simulator.rng import Rng

_CANVAS_AREA = 84 * 84
_SUBPIXEL_BITS = 3
_PALM_OUTLINE = [0, 1, 2, 5, 9, 13, 17]
_FINGERS = np.arange(1, 21).reshape(5, 4)


class Painter:
    """A renderer for one performance, with a random room, body and lighting (domain randomisation)."""

    def __init__(self, performance: Performance, rng: Rng) -> None:
        self._performance, self._rng = performance, rng
        self._height = round((_CANVAS_AREA / performance.aspect) ** 0.5)
        self._size = round(self._height * performance.aspect), self._height
        self._skin = np.array([1, rng(0.65, 0.9), rng(0.5, 0.85)]) * rng(60, 240)
        self._shirt = self._colour()
        self._hand = self._skin * rng.log(0.65, 1.5)
        self._forearm = self._shirt * rng(0.8, 1.25) if rng.chance(0.45) else self._hand * rng(0.75, 1)
        self._room = self._texture(self._colour() * 0.5 + rng(30, 130), things=rng.pick(0, 3, 8, 20))
        self._body = self._person(performance.body_metre, self._shirt)
        self._shadow = rng.scatter(1)[0] * 0.12 * performance.body_metre if rng.chance(0.3) else None
        self._shadow_depth = rng(0.75, 0.96)
        self.exposure = rng.log(0.008, 0.07)
        """The time for which the shutter is open, in seconds."""

        seconds, quiet = performance.seconds, not performance.annotations
        self._passers = [self._passer() for _ in range(rng.pick(1, 1, 2) if rng.chance(0.55 if quiet else 0.04) else 0)]
        self.shake: Points = rng.path(seconds, rng(0.3, 2)) * (rng.log(0.0005, 0.006) if rng.chance(0.2) else 0)
        """The shift of the picture by camera shake at each time, in frame heights."""
        if rng.chance(0.2 if quiet else 0):
            start, length = rng(seconds[0], seconds[-1] - 2), rng(0.3, 3)
            during = ease((seconds - start) / 0.3) * ease((start + length - seconds) / 0.3)
            self.shake += during * rng.path(seconds, rng(0.4, 2)) * rng(0, 0.08)
            self.shake += (ease((seconds - start) / length) - 0.5) * complex(rng.about(0.5), rng.about(0.2))

    def paint(self, indices: Integers) -> Iterator[Pixels]:
        """Yield a thumbnail for each index into the performance's times."""
        rng, seconds = self._rng, self._performance.seconds
        shading = np.exp(self._blotches(THUMBNAIL_SIZE, THUMBNAIL_SIZE, 5) * rng(0.05, 0.3)) * rng.log(0.25, 1.4)
        gains = np.exp(rng.drift(seconds, rng(0.2, 2))[:, 0] * rng.log(0.001, 0.03))
        switch_at = (
            rng(seconds[0], seconds[-1]) if rng.chance(0.04 if self._performance.annotations else 0.2) else np.inf
        )
        switched = shading * np.exp(self._blotches(THUMBNAIL_SIZE, THUMBNAIL_SIZE, 3) * rng(0.05, 0.4) + rng.about(0.6))
        noise = rng.generator.standard_normal((8, *shading.shape), np.float32) * np.float32(rng.log(0.2, 4))
        adapts, gain, usual = rng(0, 0.3) * rng.chance(0.6), 1.0, None
        # Compression makes patches of a still picture flicker.
        flicker = np.stack([self._blotches(THUMBNAIL_SIZE, THUMBNAIL_SIZE, 16) for _ in range(8)])
        noise += np.clip(flicker**3, -8, 8) * np.float32(rng.log(0.03, 1))
        # A raised hand keeps the screen's light off parts of the scene.
        blocked = self._blotches(THUMBNAIL_SIZE, THUMBNAIL_SIZE, 8) * (rng.log(0.02, 0.3) * rng.chance(0.5))
        raised = np.clip(1.3 - self._performance.arms[0].hand[:, 9].imag, 0, 1) * (
            1 + 0.15 * rng.drift(seconds, 1.5)[:, 0]
        )
        for count, index in enumerate(indices):
            picture = self._expose(int(index))
            brightness = sum(cv2.mean(picture)) + 1
            usual = usual or brightness
            gain += adapts * (usual / brightness - gain)
            lit = picture * (switched if seconds[index] > switch_at else shading) * np.float32(gain * gains[index])
            lit *= 1 + blocked * float(raised[index])
            yield np.asarray(cv2.convertScaleAbs(lit + noise[(count * 3 + count // 8) % 8]))

    def _expose(self, index: int) -> Floats:
        """Render one frame with motion blur and camera shake, before lighting and noise."""
        performance, height = self._performance, self._height
        scene = self._room.copy()
        for sprite, path in self._passers:
            self._paste(scene, sprite, path[index])
        self._paste(scene, self._body, performance.neck[index] - performance.neck[0])
        earlier = max(index - max(round(self.exposure / (performance.seconds[1] - performance.seconds[0])), 1), 0)
        arms = [arm for arm in performance.arms if min(arm.hand[index].imag.min(), arm.elbow[index].imag) < 1.25]
        blur = max((abs(arm.hand[index, 12] - arm.hand[earlier, 12]) * height for arm in arms), default=0)
        steps = int(min(1 + blur / 3, 4))
        total = np.zeros(scene.shape, np.float32)
        for step in range(steps):
            canvas = scene.copy()
            for arm in arms:
                self._draw_arm(canvas, arm, index, earlier, step / steps)
            cv2.accumulate(canvas, total)
        if shift := self.shake[index] * height:
            total = self._shifted(total, shift, cv2.BORDER_REFLECT)
        doubled = cv2.resize(total, (2 * THUMBNAIL_SIZE, 2 * THUMBNAIL_SIZE))
        return np.asarray(cv2.resize(doubled, (THUMBNAIL_SIZE, THUMBNAIL_SIZE), interpolation=cv2.INTER_AREA) / steps)

    def _draw_arm(self, canvas: Pixels, arm: Arm, index: int, earlier: int, back: float) -> None:
        hand = arm.hand[index] * (1 - back) + arm.hand[earlier] * back
        points = np.append(hand, [arm.elbow[index], arm.shoulder[index]])
        metre = arm.metre[index] * self._height
        pixels = self._pixels(points)

        def stroke(target: Pixels, lines: Integers, colour: Floats, metres: float) -> None:
            width = max(round(metres * metre), 1)
            cv2.polylines(target, list(lines), False, colour.tolist(), width, cv2.LINE_8, _SUBPIXEL_BITS)

        if self._shadow is not None:
            shade = np.full_like(canvas, 255)
            cast = self._pixels(points[[12, 0, 21]] + self._shadow)
            stroke(shade, cast[None], np.full(3, 255 * self._shadow_depth), 0.07)
            cv2.multiply(canvas, cv2.blur(shade, (5, 5)), canvas, 1 / 255)
        # Skin brightens and darkens as it turns, which shows even where a hand moves over itself or the face.
        glint = 1 + 0.18 * np.sin(3 * np.angle(hand[9] - hand[0]) + 25 * abs(hand[5] - hand[17]) / arm.metre[index])
        stroke(canvas, pixels[None, [22, 21]], self._shirt * 0.88, 0.07)
        stroke(canvas, pixels[None, [21, 0]], self._forearm, 0.058)
        stroke(canvas, pixels[None, [21, 0]], self._forearm * 1.12, 0.02)
        cv2.fillPoly(canvas, [pixels[_PALM_OUTLINE]], (self._hand * glint).tolist(), cv2.LINE_8, _SUBPIXEL_BITS)
        stroke(canvas, pixels[None, [*_PALM_OUTLINE, 0]], self._hand * glint * 0.9, 0.02)
        stroke(canvas, pixels[_FINGERS[::2]], self._hand * glint * 1.06, 0.017)
        stroke(canvas, pixels[_FINGERS[1::2]], self._hand * glint * 0.9, 0.017)

    def _pixels(self, points: Points) -> Integers:
        return np.array(np.stack([points.real, points.imag], axis=-1) * (self._height << _SUBPIXEL_BITS), np.int32)

    def _colour(self) -> Floats:
        return np.asarray(self._rng(15, 220) * np.exp(self._rng.generator.normal(0, self._rng(0.02, 0.4), 3)))

    def _blotches(self, width: int, height: int, count: int) -> Floats:
        coarse = self._rng.generator.standard_normal((count, count, 1), np.float32) * np.ones(3, np.float32)
        return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))

    def _texture(self, colour: Floats, things: int) -> Pixels:
        rng, (width, height) = self._rng, self._size
        canvas = np.full((height, width, 3), colour, np.float32)
        for _ in range(things):
            x, y = int(rng(-5, width)), int(rng(-5, height))
            corner = x + int(rng.log(1, width / 2)), y + int(rng.log(1, height / 2))
            cv2.rectangle(canvas, (x, y), corner, self._colour().tolist(), -1)
        grain = self._blotches(width, height, 6) * rng(0.03, 0.2) + self._blotches(width, height, 30) * rng(0, 0.12)
        return np.asarray(cv2.convertScaleAbs(canvas * np.exp(grain)))

    def _person(self, metre: float, shirt: Floats, neck: complex | None = None) -> Pixels:
        """A sprite of a body, with an alpha channel."""
        rng, neck = self._rng, complex(self._performance.neck[0]) if neck is None else neck
        cloth = self._texture(shirt, things=rng.pick(0, 0, 6))
        outline = np.zeros(cloth.shape[:2], np.uint8)

        def oval(target: Pixels, centre: complex, size: complex, colour: list[float]) -> None:
            place, axes = self._pixels(np.array([neck + centre * metre, size * metre])).tolist()
            cv2.ellipse(target, place, axes, 0, 0, 360, colour, -1, cv2.LINE_8, _SUBPIXEL_BITS)

        for centre, size in (
            (0.12j, 0.23 + 0.16j),
            (0.4j, 0.19 + 0.42j),
            (0.9j - 0.08, 0.08 + 0.6j),
            (0.9j + 0.08, 0.08 + 0.6j),
        ):
            oval(outline, centre, size, [255])
        sprite = np.dstack([cloth, outline])
        oval(sprite, -0.22j, complex(0.09, rng(0.11, 0.17)), [*self._colour() * 0.4, 255])
        oval(sprite, -0.17j, 0.072 + 0.11j, [*self._skin, 255])
        for centre, size in (
            (-0.21j - 0.032, 0.018 + 0.009j),
            (-0.21j + 0.032, 0.018 + 0.009j),
            (-0.13j, 0.028 + 0.008j),
        ):
            oval(sprite, centre, size, [*self._skin * 0.55, 255])
        return sprite

    def _passer(self) -> tuple[Pixels, Points]:
        """A passer-by's sprite, and its offset at each time."""
        rng, performance = self._rng, self._performance
        metre = min(performance.body_metre, 1.5) * rng.log(0.25, 1 if performance.annotations else 1.6)
        sprite = self._person(metre, self._colour(), complex(performance.aspect / 2, rng(-0.1, 0.65)))
        since = performance.seconds - rng(performance.seconds[0] + 1, performance.seconds[-1] - 2)
        if rng.chance(0.4):  # The passer-by stops for a while, and may turn back.
            since = np.minimum(since, 0) + rng.sign() * np.maximum(since - rng(0.3, 3), 0)
        velocity = rng.sign() * rng(0.4, 1.9) * metre * np.exp(1j * rng.about(0.25))
        return sprite, since * velocity + 0.015j * metre * np.sin(11 * since)

    def _paste(self, scene: Pixels, sprite: Pixels, offset: complex) -> None:
        moved = self._shifted(sprite, offset * self._height, cv2.BORDER_REPLICATE)
        opacity = moved[..., 3] * np.float32(1 / 255)
        scene[:] = cv2.blendLinear(cv2.cvtColor(moved, cv2.COLOR_RGBA2RGB), scene, opacity, 1 - opacity)

    def _shifted(self, image: np.ndarray, shift: complex, border: int) -> np.ndarray:
        return cv2.warpAffine(image, np.array([[1, 0, shift.real], [0, 1, shift.imag]]), self._size, borderMode=border)
