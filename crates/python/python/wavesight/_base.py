"""What several modules share: absolute paths, and versioned pickles."""

import os
import pickle
from typing import Any, TypeAlias

AnyPath: TypeAlias = str | os.PathLike[str]

# Raised whenever a release could misread the pickles of the one before.
PICKLE_VERSION = 1


def absolute(path: AnyPath) -> str:
    """A path that means the same after a change of folder, or in another process."""
    # Unlike `abspath`, this leaves `link/..` to the system.
    return os.path.join(os.getcwd(), os.path.expanduser(path))  # noqa: PTH109, PTH111, PTH118


class Remade:
    """An object whose pickle holds a version and the arguments that make it again."""

    def _arguments(self) -> tuple[Any, ...]:
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        return _remake, (PICKLE_VERSION, type(self), self._arguments())


def _remake(version: int, kind: type[Remade], arguments: tuple[Any, ...]) -> Remade:
    if version != PICKLE_VERSION:
        raise pickle.UnpicklingError(
            f"this {kind.__name__} was pickled in form {version}, "
            f"but this release of wavesight reads form {PICKLE_VERSION}"
        )
    return kind(*arguments)
