"""A capture whose files change while it is open."""

from pathlib import Path

import pytest

import wavesight
from support import OBJECT, TRACE, copy_example


@pytest.mark.parametrize("name", [TRACE, OBJECT])
@pytest.mark.parametrize("deleted", [False, True])
def test_every_later_call_names_the_file(tmp_path: Path, name: str, deleted: bool) -> None:
    folder = copy_example(tmp_path / "run")
    capture = wavesight.open(folder)
    [dispatch] = capture.dispatches
    if deleted:
        (folder / name).unlink()
    else:
        (folder / name).write_bytes((folder / name).read_bytes()[:4096])
    for call in [capture.check, capture.report, dispatch.report, capture.table("waves").to_arrow]:
        with pytest.raises(wavesight.CaptureError, match=f"{name}: .* while it was open"):
            call()


def test_a_pass_that_is_under_way_ends_with_the_error(tmp_path: Path) -> None:
    folder = copy_example(tmp_path / "run", engines=32)
    batches = wavesight.open(folder, jobs=1).table("instructions").batches()
    next(batches)
    for trace in folder.glob("*.att"):
        trace.write_bytes(b"")
    with pytest.raises(wavesight.CaptureError, match=r"\.att: it changed while it was open"):
        list(batches)
