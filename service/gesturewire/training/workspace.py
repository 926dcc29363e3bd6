"""The folder of checkpoints and prepared data from which an interrupted training resumes."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from gesturewire.errors import UserError
from gesturewire.models.folder import refuse_to_overwrite
from gesturewire.shutdown import staging_folder
from gesturewire.training.distributed import DistributedContext


class Workspace:
    """The `OUT.training` folder beside the model's. It is removed once the model is written."""

    def __init__(self, out: Path, cache: Path | None, settings: object, context: DistributedContext) -> None:
        refuse_to_overwrite(out)
        self._context = context
        self.folder = out.resolve().with_name(f"{out.resolve().name}.training")
        self.cache = cache or self.folder / "cache"
        """The folder of prepared data. Each file is named by a fingerprint of what it was made from."""
        stamp = self.folder / f"settings-{fingerprint(settings, context.size)}"
        context.wait()
        if self.folder.exists() and not stamp.exists() and any(self.folder.glob("*.checkpoint")):
            raise UserError(
                f"{self.folder} holds an unfinished training with other data or options: "
                "repeat that command to finish it, or remove the folder."
            )
        if self.folder.exists() and any(self.folder.iterdir()) and not any(self.folder.glob("settings-*")):
            raise UserError(f"{self.folder} is in the way of this training's own files: move it, or change --out.")
        context.wait()
        self.folder.mkdir(parents=True, exist_ok=True)
        stamp.touch()
        for outdated in set(self.folder.glob("settings-*")) - {stamp}:
            outdated.unlink(missing_ok=True)
        self.cache.mkdir(parents=True, exist_ok=True)

    def checkpoint(self, stage: str) -> Path:
        return self.folder / f"{stage}.checkpoint"

    def remove(self) -> None:
        self._context.wait()
        if self._context.local_rank == 0:
            shutil.rmtree(self.folder, ignore_errors=True)  # Machines that share a disk race to remove it.


def fingerprint(*sources: object) -> str:
    """A short hash of the sources' reprs, for use as a cache key."""
    return hashlib.sha256(repr(sources).encode()).hexdigest()[:24]


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for an atomic write: it appears under its name complete or not at all."""
    try:
        with staging_folder(path.parent) as staging:
            # With "wb", numpy would write past Python's file object, and report a full disk without its cause.
            with (staging / path.name).open("w+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())  # Without this, a power cut can leave an empty file under the real name.
            (staging / path.name).replace(path)
    except (OSError, RuntimeError) as error:
        # torch.save raises a RuntimeError while it handles the OSError of a failed write.
        if not isinstance(cause := error if isinstance(error, OSError) else error.__context__, OSError):
            raise
        raise OSError(cause.errno, cause.strerror or str(cause), str(path)) from error
