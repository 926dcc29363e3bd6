"""Prints the benchmark's tables, and plots latency against the number of streams."""

from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table as TextTable

from gesturewire.bench.parts import TITLES
from gesturewire.bench.streams import HELD_P95_MS
from gesturewire.bench.suite import Row, Table


def print_tables(tables: dict[str, Table]) -> None:
    console = Console(highlight=False, width=200)
    for part in (part for part in TITLES if part in tables):
        columns = list(dict.fromkeys(column for row in tables[part] for column in row))
        text = TextTable(*(column.replace("_", " ") for column in columns), box=box.SIMPLE_HEAD, padding=(0, 0))
        for row in tables[part]:
            text.add_row(*(str(row.get(column, "")) for column in columns))
        console.print(TITLES[part], text)


def _server(row: Row) -> str:
    return f"{row['server']} {row['tracking']}"


def plot_streams(rows: Table, path: Path) -> None:
    from matplotlib.figure import Figure

    scenes = list(dict.fromkeys(row["scene"] for row in rows))
    figure = Figure(figsize=(4 * len(scenes), 3.4), layout="constrained")
    for scene, axes in zip(scenes, figure.subplots(1, len(scenes), sharey=True, squeeze=False)[0], strict=True):
        for server in dict.fromkeys(map(_server, rows)):
            points = [
                (row["streams"], row["p95_ms"]) for row in rows if (row["scene"], _server(row)) == (scene, server)
            ]
            axes.plot(*zip(*points, strict=True), "o-", label=server)
        axes.axhline(HELD_P95_MS, color="grey", linestyle=":")
        axes.set(title=scene, xlabel="streams", ylabel="p95 from capture to ack, ms", yscale="log", xlim=(0, None))
        axes.label_outer()
    figure.axes[0].legend()
    figure.savefig(path)
