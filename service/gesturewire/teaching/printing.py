"""Prints a lesson's report as plain text."""

from gesturewire.teaching.report import Lesson


def print_lesson(lesson: Lesson) -> None:
    for report in lesson.report:
        print(f"{'ok' if report.works else 'FAILED':6} {report.label} ({report.kind}): {report.message}")
        for take in report.takes:
            if take.status != "recognised":
                print(f"{'':8} {take.name}: {take.message}")
