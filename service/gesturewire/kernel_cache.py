"""numba's disk cache of compiled functions, changed so that a damaged file or a full disk costs only a compilation."""

import hashlib
import logging
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, ClassVar

from llvmlite.binding import add_symbol
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import _nrt_python
from numba.core.serialize import dumps

log = logging.getLogger(__name__)


@cache
def _register_runtime_symbols() -> None:
    """Tell LLVM where the C part of numba's runtime is. Each cached function has its own copy of the other part."""
    for name, address in _nrt_python.c_helpers.items():
        add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


class _ChecksummedEntries(CompileResultCacheImpl):  # type: ignore[misc]
    """Stores a checksum with each entry, because damaged machine code can load and then crash the process."""

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        """The cache files' base name, which differs from numba's because its plain cache cannot read these files."""
        return f"{super().get_filename_base(fullname, abiflags)}.sha256"

    def reduce(self, compiled: Any) -> tuple[bytes, bytes]:
        data = dumps(super().reduce(compiled))
        return hashlib.sha256(data).digest(), data

    def rebuild(self, target_context: Any, entry: tuple[bytes, bytes]) -> Any:
        checksum, data = entry
        if hashlib.sha256(data).digest() != checksum:
            raise ValueError("wrong checksum")
        return super().rebuild(target_context, pickle.loads(data))


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Treats an entry that it cannot load as missing, so that numba compiles the function and saves it again."""

    _impl_class = _ChecksummedEntries
    fill: ClassVar[Callable[[], object] | None] = None
    """If this is set, the first miss calls it and then looks again."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        if (compiled := self._load(signature, target_context)) is None and (fill := KernelCache.fill):
            KernelCache.fill = None
            fill()
            return self._load(signature, target_context)
        return compiled

    def _load(self, signature: Any, target_context: Any) -> Any:
        # numba's own method first imports its whole compiler and compiles its runtime, which takes 30 MB.
        _register_runtime_symbols()
        try:
            return self._load_overload(signature, target_context)
        except Exception as error:  # Unpickling damaged bytes can raise nearly anything.
            log.warning("Compiling again, since a file in %s cannot be loaded: %s", self.cache_path, error)
            try:
                self.flush()
            except OSError:
                self.disable()  # Saving would read the damaged index again.
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # The function is compiled, and works without a copy on disk.
            super().save_overload(signature, compiled)
