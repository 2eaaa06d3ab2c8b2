"""Captures and their dispatches."""

from __future__ import annotations

import html
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

from wavesight import _native
from wavesight._base import AnyPath, Remade, absolute
from wavesight._results import Record, Result
from wavesight._tables import Table, TableName

_DISPATCHES_SHOWN = 20
_Top = TypeVar("_Top", int, int | None)


def _count(top: _Top) -> _Top:
    if top is not None and top < 0:
        raise ValueError(f"top must not be negative, as {top} is")
    return top


class Scope(Remade):
    """What a capture and a single dispatch can both do."""

    _handle: _native.Handle

    def table(self, name: TableName) -> Table:
        """One of the tables. Nothing is decoded until it is read."""
        return Table(self, name)

    def what_if(self, *edits: str, gpu: str | None = None, clock: float | None = None) -> Result:
        """`wavesight what-if`: what `edits` would gain together, or else each edit that applies.

        Of several dispatches it takes the one with the most wave time.
        """
        return Result._parse(*self._handle.what_if(edits, (gpu, clock)))


class Capture(Scope):
    """What `open` and `decode` give. Each call decodes it anew, so it holds no instructions."""

    def __init__(
        self,
        kind: Literal["files", "memory"],
        source: dict[str, Any],
        kernel: str | None,
        dispatch: str | None,
    ) -> None:
        self._made_from = kind, source, kernel, dispatch
        whole = (_native.Handle.files if kind == "files" else _native.Handle.memory)(**source)
        self._handle = whole.select(kernel, dispatch)
        self._label: str = source["name"] or source.get("paths", [""])[0]
        self._dispatches: list[Dispatch] | None = None

    def _arguments(self) -> tuple[Any, ...]:
        return self._made_from

    @property
    def dispatches(self) -> list[Dispatch]:
        """Every selected dispatch that ran a wave, by process and then launch."""
        if self._dispatches is None:
            self._dispatches = [Dispatch(self, listed) for listed in self._handle.dispatches()]
        return list(self._dispatches)

    def report(
        self,
        top: int | None = None,
        *,
        hidden_latency: bool | None = None,
        counters: Sequence[str] = (),
        gpu: str | None = None,
        clock: float | None = None,
        summary: bool = False,
    ) -> Result:
        """`wavesight report`, with its options of the same names. `clock` is in MHz."""
        return Result._parse(
            *self._handle.report(_count(top), hidden_latency, counters, (gpu, clock), summary)
        )

    def check(self) -> Result:
        """`wavesight check`: `sound` is the verdict, and `findings` the reasons."""
        return Result._parse(*self._handle.check())

    def to_parquet(self, folder: AnyPath, *, force: bool = False) -> list[Path]:
        """Adds all tables to the dataset in `folder`, or else nothing, and gives the new files.

        Raises `FileExistsError` if the dataset has this capture already, unless `force` is set.
        """
        if not str(folder) or Path(folder).suffix.lower() == ".parquet":
            raise ValueError(f"a dataset is a folder with a file for each table, not {folder!r}")
        return self._handle.to_parquet(absolute(folder), force)

    def __repr__(self) -> str:
        return f"<wavesight.Capture {self._label!r}>"

    def _repr_html_(self) -> str:
        dispatches = self.dispatches
        titles = ["dispatch", "kernel", "target", "time", "waves", "instructions"]
        rows = ["".join(f"<th>{title}</th>" for title in titles)]
        for one in dispatches[:_DISPATCHES_SHOWN]:
            cells = [*map(_code, [one.number, one.kernel, one.target])]
            time = one.time
            cells.append(_native.time_text(time.cycles, time.microseconds, time.at_least_cycles))
            cells += [f"{one.waves:,}", f"{one.instructions:,}"]
            rows.append("".join(f"<td>{cell}</td>" for cell in cells))
        more = len(dispatches) - _DISPATCHES_SHOWN
        return (
            f"<p>Thread trace {_code(self._label)}</p>"
            f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
            + (f"<p>and {more:,} more</p>" if more > 0 else "")
        )


class Dispatch(Scope):
    """One launch of a kernel, from `Capture.dispatches`."""

    number: str
    """As `dispatch=` takes it: `20`, or `20.3` for the third in a trace that holds several."""
    kernel: str
    """The kernel's demangled name."""
    target: str
    """The GPU, such as `gfx950`."""
    waves: int
    """Traced waves that have instructions."""
    instructions: int
    """Their trace entries."""
    mean_wave_cycles: float | None
    """The mean life of the measured waves."""

    def __init__(self, capture: Capture, listed: _native._Listed) -> None:
        self._capture, self._listed = capture, listed
        self._handle = capture._handle.only(listed["key"])
        self.number, self.kernel, self.target = listed["number"], listed["kernel"], listed["target"]
        self.waves, self.instructions = listed["waves"], listed["instructions"]
        self.mean_wave_cycles = listed["mean_wave_cycles"]
        self._loops: list[Record] | None = None

    def _arguments(self) -> tuple[Any, ...]:
        return self._capture, self._listed

    def report(
        self,
        top: int | None = None,
        *,
        hidden_latency: bool | None = None,
        gpu: str | None = None,
        clock: float | None = None,
        summary: bool = False,
    ) -> Result:
        """This dispatch's entry in the `dispatches` of `wavesight report`."""
        report = Result._parse(
            *self._handle.report(_count(top), hidden_latency, (), (gpu, clock), summary)
        )
        if not report.dispatches:
            raise _native.CaptureError(f"{self._capture!r} no longer holds {self!r}")
        return Result(report.dispatches[0], str(report))

    @property
    def time(self) -> Record:
        """How long the kernel took, as in the report: `cycles` and `microseconds`."""
        # A dispatch from an older pickle was listed without it.
        return Record(self._listed.get("time") or self.report(0, hidden_latency=False).time)

    @property
    def loops(self) -> list[Record]:
        """All its loops, costliest first, as in the report."""
        if self._loops is None:
            self._loops = self.report(sys.maxsize, hidden_latency=False).loops
        return list(self._loops)

    def __repr__(self) -> str:
        return f"<wavesight.Dispatch {self.number} {self.kernel!r}, {self.waves:,} waves>"

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()


def diff(
    before: Capture | Dispatch | AnyPath,
    after: Capture | Dispatch | AnyPath,
    top: int = 6,
    *,
    gpu: str | None = None,
    clock: float | None = None,
) -> Result:
    """`wavesight diff`, of two captures, dispatches or paths."""
    from wavesight._open import open

    first, second = (side if isinstance(side, Scope) else open(side) for side in (before, after))
    return Result._parse(*first._handle.diff(second._handle, _count(top), (gpu, clock)))


def compare(
    *captures: Capture | Dispatch | AnyPath,
    top: int | None = None,
    gpu: str | None = None,
    clock: float | None = None,
) -> Result:
    """`wavesight compare`, of two or more captures, dispatches or paths.

    A variant that cannot be read or timed is listed with its `reason`, and has no `rank`.
    """
    if len(captures) < 2:
        raise ValueError(f"compare takes two or more captures, not {len(captures)}")
    variants = [_variant(one) for one in captures]
    return Result._parse(*_native.Handle.compare(variants, _count(top), (gpu, clock)))


def _variant(one: Capture | Dispatch | AnyPath) -> tuple[str, _native.Handle]:
    """Its name and handle. A path is not read yet, so a bad one raises nothing."""
    if isinstance(one, Capture):
        return one._label, one._handle
    if isinstance(one, Dispatch):
        return f"{one._capture._label}, dispatch {one.number}", one._handle
    path = absolute(one)
    return path, _native.Handle.files([path], [], {}, {}, None, 0)


def _code(text: str) -> str:
    """Text from a capture. Jupyter looks for no formulas within `code`."""
    return f"<code>{html.escape(_native.printable(text))}</code>"
