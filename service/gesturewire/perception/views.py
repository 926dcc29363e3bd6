"""Divides a frame among the people in it. A person's view is the part in which their raised hands can be."""

from collections.abc import Sequence

from gesturewire.perception.face_tracker import TrackedFace
from gesturewire.perception.observation import Box

# In face widths from the face's centre. A hand that is lower than this is not making a command.
_HALF_WIDTH, _ABOVE, _BELOW = 4.0, 1.6, 2.2
_REACH = 5.0  # An outstretched arm ends within this many face widths.
_WHOLE_FRAME_REACH = 0.8  # Someone alone, who can reach across this share of the frame, gets all of its width.
_TALL_FRAME, _TALL_ABOVE, _TALL_BELOW = 6.5, 2.2, 3.0  # Of a frame that is taller than this, they get only a band.
_MUCH_NEARER, _IN_FRONT = 2.0, 3.0  # A face this many times as wide hides another within this many of its widths.
# Hysteresis: a view that moves loses its motion maps, so it stays until it overlaps its ideal place by less than this.
_STAY_OVERLAP, _STAY_OVERLAP_IN_GESTURE = 0.6, 0.3


def place_views(faces: Sequence[TrackedFace], frame: Box) -> dict[int, Box]:
    """The ideal view of each face's person, by the face's id. The views of people side by side do not overlap."""
    # Someone far behind another would see mostly the nearer one's hands, and so gets no view.
    faces = [face for face in faces if frame.contains(face.centre) and not any(_hides(other, face) for other in faces)]
    if len(faces) == 1 and body_area(faces[0], frame).width >= _WHOLE_FRAME_REACH * frame.width:
        y, width = faces[0].centre.imag, faces[0].width
        band = frame._replace(top=y - _TALL_ABOVE * width, bottom=y + _TALL_BELOW * width).within(frame)
        return {faces[0].id: band if frame.height > _TALL_FRAME * width else frame}
    return {face.id: _trimmed(face, faces).within(frame) for face in faces}


def settle_view(current: Box, ideal: Box, in_gesture: bool, other_faces: Sequence[complex]) -> Box:
    """The current view if it still serves, or else the ideal one."""
    shared = current.within(ideal).area
    overlap = shared / (current.area + ideal.area - shared)
    intruded = any(current.contains(face) and not ideal.contains(face) for face in other_faces)
    return current if overlap > (_STAY_OVERLAP_IN_GESTURE if in_gesture else _STAY_OVERLAP) and not intruded else ideal


def body_area(face: TrackedFace, frame: Box) -> Box:
    """Everywhere that this person's hands can be, raised or not. A hand in there is not a stranger's."""
    x, y, reach = face.centre.real, face.centre.imag, _REACH * face.width
    return Box(x - reach, y - reach, x + reach, y + 2 * reach).within(frame)


def _around(face: TrackedFace) -> Box:
    x, y, width = face.centre.real, face.centre.imag, face.width
    return Box(x - _HALF_WIDTH * width, y - _ABOVE * width, x + _HALF_WIDTH * width, y + _BELOW * width)


def _hides(near: TrackedFace, far: TrackedFace) -> bool:
    in_front = abs((far.centre - near.centre).real) < _IN_FRONT * near.width and _around(near).contains(far.centre)
    return in_front and near.width > _MUCH_NEARER * far.width


def _trimmed(face: TrackedFace, faces: Sequence[TrackedFace]) -> Box:
    """The face's view, cut off at a line between it and each neighbour. The larger face gets more of the gap."""
    view = _around(face)
    for other in faces:
        if other is face or not _around(face).within(_around(other)).area:
            continue
        gap = other.centre - face.centre
        border = face.centre + gap * face.width / (face.width + other.width)
        if abs(gap.real) >= abs(gap.imag):
            side = {"right": min(view.right, border.real)} if gap.real > 0 else {"left": max(view.left, border.real)}
        else:
            side = {"bottom": min(view.bottom, border.imag)} if gap.imag > 0 else {"top": max(view.top, border.imag)}
        view = view._replace(**side)
    return view
