from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias, TypedDict, final, type_check_only

from typing_extensions import Self

__all__ = [
    "SCHEMA_VERSION",
    "VERSION",
    "Batch",
    "CaptureError",
    "CaptureWarning",
    "Handle",
    "Reader",
    "columns",
    "main",
    "printable",
    "schema_capsule",
    "stream_capsule",
    "time_text",
]

VERSION: str
SCHEMA_VERSION: int

_Key: TypeAlias = tuple[Path, int, int, int]
_Device: TypeAlias = tuple[str | None, float | None]

@type_check_only
class _Listed(TypedDict):
    key: _Key
    number: str
    kernel: str
    target: str
    time: dict[str, float | None]
    waves: int
    instructions: int
    mean_wave_cycles: float | None

class CaptureError(Exception):
    """A capture cannot be read, or does not hold what was asked for."""

class CaptureWarning(UserWarning):
    """A result lacks something, because its capture is damaged or incomplete."""

@final
class Handle:
    @staticmethod
    def files(
        paths: Sequence[str],
        code_objects: Sequence[str],
        code_object_ids: dict[int, str],
        load_addresses: dict[int, str],
        name: str | None,
        jobs: int,
        pmc: Sequence[str] = ...,
    ) -> Handle: ...
    @staticmethod
    def memory(
        traces: Sequence[bytes],
        code_objects: Sequence[tuple[int | None, bytes]],
        name: str,
        jobs: int,
    ) -> Handle: ...
    def select(self, kernel: str | None, dispatch: str | None) -> Handle: ...
    def only(self, key: _Key) -> Handle: ...
    def verify(self) -> None: ...
    def dispatches(self) -> list[_Listed]: ...
    def report(
        self,
        top: int | None,
        hidden_latency: bool | None,
        counters: Sequence[str],
        device: _Device,
        summary: bool,
    ) -> tuple[str, str]: ...
    def what_if(self, edits: Sequence[str], device: _Device) -> tuple[str, str]: ...
    def check(self) -> tuple[str, str]: ...
    def diff(self, after: Handle, top: int, device: _Device) -> tuple[str, str]: ...
    @staticmethod
    def compare(
        variants: Sequence[tuple[str, Handle]], top: int | None, device: _Device
    ) -> tuple[str, str]: ...
    def read(self, table: str) -> Reader: ...
    def to_parquet(self, folder: str, force: bool) -> list[Path]: ...

@final
class Reader:
    def __iter__(self) -> Self: ...
    def __next__(self) -> Batch: ...
    def stream_capsule(self) -> object: ...

@final
class Batch:
    @staticmethod
    def from_ipc(stream: bytes) -> Batch: ...
    def to_ipc(self) -> bytes: ...
    def __len__(self) -> int: ...
    def columns(self) -> list[str]: ...
    def schema_capsule(self) -> object: ...
    def array_capsules(self) -> tuple[object, object]: ...

def columns(table: str) -> list[str]: ...
def schema_capsule(table: str) -> object: ...
def stream_capsule(table: str, batches: Sequence[Batch]) -> object: ...
def main(arguments: Sequence[str], script: tuple[str, str]) -> int: ...
def printable(text: str) -> str: ...
def time_text(
    cycles: int | None, microseconds: float | None, at_least_cycles: int | None
) -> str: ...
