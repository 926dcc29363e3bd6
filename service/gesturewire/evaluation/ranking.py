"""Top-1, top-3 and top-5 accuracy over the labelled spans, for every combination of a fused model's members."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from pydantic import BaseModel

from gesturewire.arrays import Floats
from gesturewire.datasets.clips import Span
from gesturewire.evaluation.playback import Playback
from gesturewire.evaluation.shares import Share
from gesturewire.models.spec import Architecture, ModelSpec


class Ranking(BaseModel):
    modalities: list[str]
    top1: Share
    top3: Share
    top5: Share


def rank(spec: ModelSpec, playbacks: Sequence[Playback]) -> list[Ranking]:
    """Compute the top-k accuracies. A background class is ranked only if the data has clips of it."""
    labels = [span.label for playback in playbacks for span in _stretches(spec, playback)]
    competing = np.isin(spec.labels, [*spec.gesture_labels, *labels])
    names = sorted({name for playback in playbacks for name in playback.by_member})
    tables = {name: _table(spec, playbacks, name) for name in names} or {"": _table(spec, playbacks, None)}
    rankings = []
    for chosen in (c for size in range(1, len(tables) + 1) for c in combinations(tables, size)):
        summed = sum(tables[name] for name in chosen)
        places = [
            np.sum(competing & (scores >= scores[spec.labels.index(label)]))
            for label, scores in zip(labels, np.asarray(summed), strict=True)
        ]
        top1, top3, top5 = (Share(right=sum(place <= k for place in places), total=len(places)) for k in (1, 3, 5))
        rankings.append(Ranking(modalities=list(chosen if names else spec.modalities), top1=top1, top3=top3, top5=top5))
    return rankings


def _stretches(spec: ModelSpec, playback: Playback) -> Iterator[Span]:
    """Yield the clip's spans, or one span for the whole of a background clip."""
    yield from playback.clip.spans
    if not playback.clip.spans and playback.clip.background in spec.labels:
        yield Span(playback.clip.background)


def _table(spec: ModelSpec, playbacks: Sequence[Playback], member: str | None) -> Floats:
    """A row of class scores for each span, from one member or the whole model. It is zeros if that saw no frames."""
    rows: list[Floats] = []
    for playback in playbacks:
        timeline = playback.by_member.get(member, []) if member else playback.timeline
        times_ms, probabilities = np.array([time for time, _ in timeline]), np.array([row for _, row in timeline])
        for span in _stretches(spec, playback):
            rows.append(_scores(spec, times_ms, probabilities, span) if timeline else np.zeros(len(spec.labels)))
    # Acks are rounded like this too, so a clip ranks the same when it is played through a server.
    return np.array(rows, float).round(4)


def _scores(spec: ModelSpec, times_ms: Floats, probabilities: Floats, span: Span) -> Floats:
    start_ms, end_ms = span.start_ms or 0, times_ms[-1] if span.end_ms is None else span.end_ms
    last = min(int(np.searchsorted(times_ms, end_ms)), len(times_ms) - 1)
    if spec.architecture == Architecture.HANDS:
        # This model responds only at the moment of a gesture, so a gesture scores its maximum over the span, and
        # background its minimum.
        during = probabilities[min(int(np.searchsorted(times_ms, start_ms)), last) : last + 1]
        return np.asarray(np.where(np.isin(spec.labels, spec.gesture_labels), during.max(0), during.min(0)))
    # Use the window in the middle of the span, as the papers do, or the one that ends with the span if that is short.
    filled_ms = min(start_ms + 1000 * (spec.window_frames - 1) / spec.fps, end_ms)
    return np.asarray(probabilities[min(int(np.searchsorted(times_ms, (filled_ms + end_ms) / 2)), last)])
