"""Prints an evaluation report as text."""

from rich import box
from rich.console import Console
from rich.table import Table

from gesturewire.datasets.clips import Split
from gesturewire.evaluation.scoring import Report, ScoredClips
from gesturewire.evaluation.shares import Share
from gesturewire.models.spec import BACKGROUND

_SPLITS = {
    Split.TEST: "its test split.",
    Split.VALIDATION: "its validation split. A model that was trained on this folder was tuned on them.",
    Split.TRAIN: "its training split. A model that was trained or taught on them scores higher than on new clips.",
    None: (
        "none of them held out. A model that was trained or taught on them scores higher than on new clips, "
        "so keep some in a test split."
    ),
}


def describe_share(share: Share, with_interval: bool = False) -> str:
    if not share.total:
        return "-"
    interval = f"; 95% interval {share.interval[0]:.0%} to {share.interval[1]:.0%}" if with_interval else ""
    return f"{share.right}/{share.total} ({share.right / share.total:.0%}{interval})"


def _describe_scored(scored: ScoredClips) -> str:
    return f"Clips scored in {scored.folder}: {scored.clips}, {_SPLITS[scored.split]}"


def print_report(report: Report) -> None:
    # File names must be printed as they are, and not read as markup.
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    for scored in report.data:
        console.print(_describe_scored(scored))
    table = Table("gesture", "clips right", "precision", "recall", box=box.SIMPLE_HEAD)
    for label, result in report.gestures.items():
        table.add_row(label, *map(describe_share, (result.clips, result.precision, result.recall)))
    console.print(table)
    if report.rankings:
        table = Table("modalities", "top-1", "top-3", "top-5", box=box.SIMPLE_HEAD)
        for row in report.rankings:
            table.add_row(" + ".join(row.modalities), *map(describe_share, (row.top1, row.top3, row.top5)))
        console.print(table)
    console.print(f"Gesture clips right: {describe_share(report.gesture_clips, with_interval=True)}")
    console.print(f"Other clips silent: {describe_share(report.silent_clips, with_interval=True)}")
    if report.levenshtein_accuracy is not None:
        console.print(f"Levenshtein accuracy: {report.levenshtein_accuracy:.3f}")
    rate = f"{report.false_events_an_hour:g} an hour"
    console.print(f"False events: {report.false_events} in {report.minutes:.1f} minutes ({rate})")
    if delay := report.delay:
        console.print(
            f"Delay after the end: median {delay.median_ms:.0f} ms, p95 {delay.p95_ms:.0f} ms ({delay.events} events)"
        )
    for failure in report.failures:
        expected, got = (", ".join(labels) or BACKGROUND for labels in (failure.expected, failure.got))
        console.print(f"Failed: {failure.file}: expected {expected}; got {got}")
