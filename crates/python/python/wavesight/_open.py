"""The two ways to a capture: its files, or its bytes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from wavesight._base import AnyPath, absolute
from wavesight._capture import Capture

if TYPE_CHECKING:
    from typing_extensions import Buffer


def open(
    path: AnyPath | Iterable[AnyPath],
    *,
    kernel: str | None = None,
    dispatch: int | str | None = None,
    code_objects: AnyPath | Iterable[AnyPath] = (),
    code_object_ids: Mapping[int, AnyPath] | None = None,
    load_addresses: Mapping[int, AnyPath] | None = None,
    pmc: AnyPath | Iterable[AnyPath] = (),
    name: str | None = None,
    jobs: int | None = None,
) -> Capture:
    """Finds the traces under `path`, as the command line does, but decodes nothing yet.

    Args:
        path: A rocprofv3 output folder, .att files, an .rgp file or a ui_output folder.
        kernel: Only kernels whose name contains this.
        dispatch: Only this dispatch: 20, or "20.3" for the third in a trace that holds several.
        code_objects: Code that the capture lacks, to be used where it fits.
        code_object_ids: The same, by the id that the trace gives it.
        load_addresses: The same, by the GPU address of its ELF address 0.
        pmc: Counters from `rocprofv3 --pmc` that do not lie with the capture: files or folders.
        name: The `capture` column of its tables; by default the path of each run's folder.
        jobs: How many threads decode; by default one for each core.

    Raises:
        OSError: The system refuses a path, as with `FileNotFoundError`.
        CaptureError: There is no trace that can be read.
    """
    paths = _paths(path)
    if not paths:
        raise ValueError("no path was given")
    source = {
        "paths": paths,
        "code_objects": _paths(code_objects),
        "code_object_ids": {key: absolute(file) for key, file in (code_object_ids or {}).items()},
        "load_addresses": {key: absolute(file) for key, file in (load_addresses or {}).items()},
        "pmc": _paths(pmc),
        "name": name,
    }
    return _verified("files", source, kernel, dispatch, jobs)


def decode(
    trace: Buffer | Iterable[Buffer],
    code_object: Buffer | Mapping[int, Buffer],
    load_address: int | None = None,
    *,
    kernel: str | None = None,
    dispatch: int | str | None = None,
    name: str = "memory",
    jobs: int | None = None,
) -> Capture:
    """A capture from bytes in memory. Buffers other than `bytes` are copied.

    Args:
        trace: What an .att file would hold; or one for each shader engine, in their order.
        code_object: The ELF or offload bundle; or several, by load address.
        load_address: The GPU address of its ELF address 0. Without it, or if no wave ran
            there, the code is placed where the waves fit it.
        kernel: Only kernels whose name contains this.
        dispatch: Only this dispatch, such as "1.3" for the third in the trace.
        name: What messages and the `capture` column call it.
        jobs: How many threads decode; by default one for each core.

    Raises:
        CaptureError: No trace, or not every code object, can be read.
    """
    objects: list[tuple[int | None, bytes]]
    if not isinstance(code_object, Mapping):
        objects = [(load_address, _frozen(code_object))]
    elif load_address is None:
        objects = [(address, _frozen(one)) for address, one in code_object.items()]
    else:
        raise ValueError("give load addresses either as keys or as load_address")
    if any(address is not None and not 0 <= address < 1 << 64 for address, _ in objects):
        raise ValueError("a load address must be an unsigned number of 64 bits")
    try:
        traces = [_frozen(trace)]
    except TypeError:
        if isinstance(trace, str) or not isinstance(trace, Iterable):
            raise TypeError("decode takes a trace's bytes; open takes its path") from None
        traces = [_frozen(one) for one in trace]
    source = {"traces": traces, "code_objects": objects, "name": name}
    return _verified("memory", source, kernel, dispatch, jobs)


def _verified(
    kind: Literal["files", "memory"],
    source: dict[str, Any],
    kernel: str | None,
    dispatch: int | str | None,
    jobs: int | None,
) -> Capture:
    if jobs is not None and not 1 <= jobs <= 1024:
        raise ValueError(f"jobs must be from 1 to 1024, not {jobs}")
    # As a float, 20.10 would be 20.1.
    if isinstance(dispatch, float):
        raise TypeError(f'give the dispatch as text, such as "{dispatch}"')
    number = None if dispatch is None else str(dispatch)
    capture = Capture(kind, {**source, "jobs": jobs or 0}, kernel, number)
    capture._handle.verify()
    return capture


def _paths(paths: AnyPath | Iterable[AnyPath]) -> list[str]:
    if isinstance(paths, str | os.PathLike):
        return [absolute(paths)]
    if isinstance(paths, bytes | bytearray | memoryview):
        raise TypeError("open takes paths; decode takes bytes")
    return [absolute(path) for path in paths]


def _frozen(buffer: Any) -> bytes:
    """Other threads read it, so it must not change."""
    return buffer if isinstance(buffer, bytes) else memoryview(buffer).tobytes()
