"""Tables, for any library that reads the Arrow PyCapsule interface."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from wavesight import _native
from wavesight._base import Remade

if TYPE_CHECKING:
    import numpy
    import numpy.typing
    import pandas
    import polars
    import pyarrow

    from wavesight._capture import Scope

TableName: TypeAlias = Literal[
    "dispatches",
    "waves",
    "instructions",
    "code",
    "occupancy",
    "counters",
    "waits",
    "loops",
    "derived_counters",
    "shader_data",
    "markers",
]


@dataclass
class _Loaded:
    name: str
    batches: list[_native.Batch]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.stream_capsule(self.name, self.batches)


class _Rows(Remade):
    def __init__(self, name: TableName, columns: list[str]) -> None:
        self.name, self.columns = name, columns

    def _load(self) -> _Loaded:
        """Decodes here rather than within a consumer, which would change the exceptions."""
        raise NotImplementedError

    def to_arrow(self) -> pyarrow.Table:
        """All rows, without a copy. Needs pyarrow."""
        import pyarrow

        return pyarrow.table(self._load())

    def to_pandas(self) -> pandas.DataFrame:
        """All rows. Needs pandas and pyarrow."""
        frame: pandas.DataFrame = self.to_arrow().to_pandas()
        return frame

    def to_polars(self) -> polars.DataFrame:
        """All rows. Needs Polars."""
        import polars

        return polars.DataFrame(self._load())

    def to_numpy(self) -> numpy.typing.NDArray[numpy.void]:
        """All rows, as a structured array. Needs NumPy and pyarrow.

        Integers with a null among them become floats, and equal texts share one object.
        """
        import numpy

        columns = [column.to_numpy() for column in self.to_arrow().columns]
        fields = [(name, column.dtype) for name, column in zip(self.columns, columns, strict=True)]
        return numpy.asarray(numpy.rec.fromarrays(columns, dtype=fields))

    def __array__(
        self, dtype: numpy.typing.DTypeLike | None = None, copy: bool | None = None
    ) -> numpy.typing.NDArray[Any]:
        if copy is False:
            raise ValueError("a table becomes an array only by a copy")
        return self.to_numpy() if dtype is None else self.to_numpy().astype(dtype)


class Table(_Rows):
    """A table that is decoded anew whenever it is read, and so holds no rows."""

    def __init__(self, scope: Scope, name: TableName) -> None:
        super().__init__(name, _native.columns(name))
        self._scope = scope

    def _arguments(self) -> tuple[Any, ...]:
        return self._scope, self.name

    def _read(self) -> _native.Reader:
        return self._scope._handle.read(self.name)

    def _load(self) -> _Loaded:
        return _Loaded(self.name, list(self._read()))

    def batches(self) -> Iterator[Batch]:
        """The rows, up to 65,536 at a time, in memory that does not grow with the trace."""
        for rows in self._read():
            yield Batch(self.name, rows)

    def __arrow_c_schema__(self) -> object:
        return _native.schema_capsule(self.name)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._read().stream_capsule()

    def __repr__(self) -> str:
        return f"<wavesight.Table {self.name}: {', '.join(self.columns)}>"


class Batch(_Rows):
    """Some rows of a table, in memory."""

    def __init__(self, name: TableName, rows: _native.Batch | bytes) -> None:
        self._rows = _native.Batch.from_ipc(rows) if isinstance(rows, bytes) else rows
        super().__init__(name, self._rows.columns())

    def _arguments(self) -> tuple[Any, ...]:
        return self.name, self._rows.to_ipc()

    def _load(self) -> _Loaded:
        return _Loaded(self.name, [self._rows])

    def __len__(self) -> int:
        return len(self._rows)

    def __arrow_c_schema__(self) -> object:
        return self._rows.schema_capsule()

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._rows.array_capsules()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._load().__arrow_c_stream__()

    def __repr__(self) -> str:
        return f"<wavesight.Batch of {len(self):,} rows of {self.name}>"
