"""The report with which training ends: how the model does on held-out clips, as clips and as streams."""

from collections.abc import Sequence
from dataclasses import dataclass

from gesturewire.evaluation.playback import Playback
from gesturewire.evaluation.printing import describe_share
from gesturewire.evaluation.ranking import rank
from gesturewire.evaluation.scoring import Report, score
from gesturewire.evaluation.shares import Share
from gesturewire.models.spec import BACKGROUND, Measurement, ModelSpec

_MOST_PAIRS = 3
_NEAR_CHANCE = 0.25  # This is a share of the way from chance to every clip right.


@dataclass(frozen=True)
class TrainingReport:
    top1: Share
    streams: Report
    classes: int
    held_out: bool
    """False when the clips were too few to hold any out, so that the figures are those of the training clips."""

    @classmethod
    def of(cls, spec: ModelSpec, playbacks: Sequence[Playback], held_out: bool) -> "TrainingReport":
        [ranking] = rank(spec, playbacks)
        streams = score([playback.redetected(spec, spec.detector) for playback in playbacks])
        backgrounds = {playback.clip.background for playback in playbacks if not playback.clip.spans}
        return cls(ranking.top1, streams, len(spec.gestures) + len(backgrounds), held_out)

    @property
    def _data(self) -> str:
        return "validation clips" if self.held_out else "training clips, which were too few to hold any out"

    def measurements(self) -> list[Measurement]:
        data, clips = f"Its {self._data}", self.streams.gesture_clips
        accuracy = round(self.streams.levenshtein_accuracy or 0, 3)
        return [
            Measurement(data=data, metric="top-1", value=self.top1.right, out_of=self.top1.total),
            Measurement(data=data, metric="gesture clips right as streams", value=clips.right, out_of=clips.total),
            Measurement(data=data, metric="Levenshtein accuracy, at the tuned detector settings", value=accuracy),
        ]

    def lines(self) -> list[str]:
        streams = self.streams
        lines = [
            f"On the {self._data}:",
            f"  Top-1: {describe_share(self.top1, with_interval=True)}",
            f"  Right as streams: {describe_share(streams.gesture_clips, with_interval=True)}",
            f"  Levenshtein accuracy: {streams.levenshtein_accuracy or 0:.2f}. False events: {streams.false_events}",
        ]
        mistakes = [(n, true, got) for true, row in streams.confusion.items() for got, n in row.items() if got != true]
        if worst := sorted(mistakes, key=lambda mistake: -mistake[0])[:_MOST_PAIRS]:
            lines.append(f"  Most confused: {', '.join(f'{_describe(true, got)} ({n})' for n, true, got in worst)}")
        chance = 1 / self.classes
        if self.top1.right < self.top1.total * (chance + _NEAR_CHANCE * (1 - chance)):
            lines.append(
                f"Warning: this model is near chance, which is {chance:.0%}, and will not work when served. "
                "Try more --epochs, more clips, --modality flow for movements, or --from a model that works."
            )
        return lines


def _describe(true: str, emitted: str) -> str:
    if emitted == BACKGROUND:
        return f"{true} missed"
    return f"a false {emitted}" if true == BACKGROUND else f"{true} taken for {emitted}"
