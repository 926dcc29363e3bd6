"""Where a training keeps what it needs to carry on after a kill."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from gesturewire.errors import UserError
from gesturewire.models.folder import refuse_to_overwrite
from gesturewire.training.team import Team


class Workspace:
    """A folder beside the model's, which is removed once the model is written."""

    def __init__(self, out: Path, cache: Path | None, settings: object, team: Team) -> None:
        refuse_to_overwrite(out)
        self._team = team
        self.folder = out.resolve().with_name(f"{out.resolve().name}.training")
        self.cache = cache or self.folder / "cache"
        """Prepared data, each file named by what it was made from."""
        stamp = self.folder / f"settings-{fingerprint(settings, team.size)}"
        team.wait()
        if self.folder.exists() and not stamp.exists() and any(self.folder.glob("*.checkpoint")):
            raise UserError(
                f"{self.folder} holds an unfinished training with other data or options: "
                "repeat that command to finish it, or remove the folder."
            )
        if self.folder.exists() and any(self.folder.iterdir()) and not any(self.folder.glob("settings-*")):
            raise UserError(f"{self.folder} is in the way of this training's own files: move it, or change --out.")
        team.wait()
        self.folder.mkdir(parents=True, exist_ok=True)
        stamp.touch()
        for outdated in set(self.folder.glob("settings-*")) - {stamp}:
            outdated.unlink(missing_ok=True)
        self.cache.mkdir(parents=True, exist_ok=True)

    def checkpoint(self, stage: str) -> Path:
        return self.folder / f"{stage}.checkpoint"

    def remove(self) -> None:
        self._team.wait()
        if self._team.local_rank == 0:
            shutil.rmtree(self.folder, ignore_errors=True)  # machines that share a disk race to do it


def fingerprint(*sources: object) -> str:
    return hashlib.sha256(repr(sources).encode()).hexdigest()[:24]


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """The file appears complete or not at all."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as staging:
        with (Path(staging) / path.name).open("wb") as file:
            yield file
        (Path(staging) / path.name).replace(path)
