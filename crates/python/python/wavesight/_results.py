"""Results: the JSON of the command line, with its text."""

import html
import json
from collections.abc import Mapping
from typing import Any

from wavesight._base import Remade


class Record(dict[str, Any]):
    """A JSON object whose fields are also attributes: `loop.period_cycles.median`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"no field {name!r}; there are {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Result(Remade, Record):
    """What a command prints with `--json`. `str()` gives what it prints without."""

    def __init__(self, fields: Mapping[str, Any], text: str) -> None:
        super().__init__(fields)
        self._text = text

    @classmethod
    def _parse(cls, fields: str, text: str) -> "Result":
        return cls(json.loads(fields, object_hook=Record), text)

    def _arguments(self) -> tuple[Any, ...]:
        return dict(self), self._text

    def __repr__(self) -> str:
        return self._text.rstrip("\n")

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self._text)}</pre>"
