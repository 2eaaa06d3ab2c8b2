"""Tables in the libraries that take them, and long decodes."""

import _thread
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest

import wavesight
from support import EXAMPLE, OBJECT, SHARED, TABLES, TRACE, copy_example


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    """Over a billion instructions in links to one file: no test could wait for their end."""
    folder = copy_example(tmp_path_factory.mktemp("endless") / "trace")
    trace = (EXAMPLE / TRACE).read_bytes()
    (folder / TRACE).write_bytes(trace + trace[8:] * 200)
    for dispatch in range(2, 500):
        os.link(folder / TRACE, folder / TRACE.replace("_1.att", f"_{dispatch}.att"))
    return wavesight.open(folder, jobs=2)


def threads():
    return len(os.listdir("/proc/self/task"))  # noqa: PTH208


def wait_for(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


def test_tables_are_those_of_the_parquet_files(tmp_path):
    capture = wavesight.open(copy_example(tmp_path / "trace", engines=3))
    files = {path.parent.name: path for path in capture.to_parquet(tmp_path / "out")}
    for name in TABLES:
        written = pyarrow.parquet.read_table(files[name])
        assert pyarrow.table(capture.table(name)).cast(written.schema).equals(written)


@pytest.mark.shared
def test_each_value_of_shader_data_joins_its_wave():
    capture = wavesight.open(SHARED.parent / "cases/faults/raw-ttracedata")
    values, lives = (capture.table(name).to_polars() for name in ["shader_data", "occupancy"])
    slot = ["run_id", "engine", "cu", "simd", "slot"]
    joined = values.join(
        lives, left_on=[*slot, "wave_begin_cycle"], right_on=[*slot, "begin_cycle"]
    )
    assert len(joined) == len(values) == capture.report().recordings[0].shader_data["count"] == 208
    assert (joined["cycle"] <= joined["end_cycle"]).all()
    assert sorted(values["wave_number"].drop_nulls()) == list(range(1, 25))


def test_every_library_takes_a_table():
    capture = wavesight.open(EXAMPLE)
    table = capture.table("instructions")
    expected = (
        capture.dispatches[0].instructions,
        capture.table("code").to_polars()["stall_cycles"].sum(),
    )
    assert min(expected) > 0
    batch = next(table.batches())
    for frame in [
        pandas.DataFrame.from_arrow(table),
        polars.DataFrame(table),
        numpy.asarray(table),
        table.to_pandas(),
        table.to_polars(),
        batch.to_numpy(),
        pyarrow.record_batch(batch).to_pandas(),
    ]:
        assert (len(frame), frame["stall_cycles"].sum()) == expected
    query = duckdb.from_arrow(table).aggregate("count(*), sum(stall_cycles)")
    assert query.fetchall() == query.fetchall() == [expected]
    # Only the columns that have a null become floats. These two have one outside the loop.
    kinds = table.to_pandas().dtypes.astype(str).to_dict()
    assert [kinds.pop(name) for name in ["loop_header", "iteration"]] == ["float64"] * 2
    assert set(kinds.values()) == {"category", "int32", "int64"}
    assert len({id(text) for text in numpy.asarray(table)["category"]}) < 14


def test_an_empty_table_has_its_columns():
    table = wavesight.open(EXAMPLE).table("counters")
    assert list(table.batches()) == []
    for frame in [table.to_pandas(), table.to_polars()]:
        assert (len(frame), list(frame.columns)) == (0, table.columns)
    assert list(table.to_numpy().dtype.names) == table.columns


def test_batches_continue_where_the_last_ended():
    trace, code = (EXAMPLE / TRACE).read_bytes(), (EXAMPLE / OBJECT).read_bytes()
    capture = wavesight.decode(trace + trace[8:] * 5, code)
    table = capture.table("instructions")
    sizes = [len(batch) for batch in table.batches()]
    assert len(sizes) > 1
    assert set(sizes[:-1]) == {65_536}
    frame = table.to_polars()
    assert frame["idle_cycles"].sum() == capture.table("code").to_polars()["idle_cycles"].sum()
    assert frame.select(
        (polars.col("step") == polars.int_range(polars.len()).over("wave")).all()
    ).item()


def test_an_error_or_a_warning_reaches_the_consumer():
    nothing = wavesight.open(EXAMPLE, kernel="another").table("waves")
    with pytest.raises(wavesight.CaptureError, match="no dispatch matches"):
        nothing.to_pandas()
    with pytest.raises(pyarrow.ArrowInvalid, match="no dispatch matches"):
        pyarrow.table(nothing)
    cut = wavesight.decode((EXAMPLE / TRACE).read_bytes()[:20_000], (EXAMPLE / OBJECT).read_bytes())
    with pytest.warns(wavesight.CaptureWarning, match="trace 0"):
        assert set(polars.DataFrame(cut.table("waves"))["status"]) == {"cut"}


def test_a_table_is_decoded_only_as_far_as_it_is_read(endless):
    pyarrow.table(next(wavesight.open(EXAMPLE).table("waves").batches()))
    before = threads()
    reader = pyarrow.RecordBatchReader.from_stream(endless.table("instructions"))
    assert len(reader.read_next_batch()) == 65_536
    reader.close()
    wait_for(lambda: threads() <= before)


@pytest.mark.parametrize(
    "work",
    [
        lambda capture, _: capture.report(),
        lambda capture, _: capture.table("counters").to_arrow(),
        lambda capture, _: consume(capture.table("counters")),
        lambda capture, folder: capture.to_parquet(folder / "out"),
    ],
    ids=["report", "to_arrow", "consumer", "to_parquet"],
)
def test_ctrl_c_ends_the_work(endless, tmp_path, work):
    # A shell starts background jobs with the signal ignored, and Python then never raises it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    before = threads()
    # Its thread can run only if the work has released the GIL.
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        work(endless, tmp_path)
    wait_for(lambda: threads() <= before)
    assert not list(tmp_path.iterdir())
    assert len(next(endless.table("instructions").batches())) == 65_536


def consume(table):
    try:
        pyarrow.RecordBatchReader.from_stream(table).read_all()
    except pyarrow.ArrowInvalid:
        time.sleep(0)


def count(capture):
    return capture.report().dispatches[0].waves, sum(map(len, capture.table("waves").batches()))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forked_processes_can_share_a_capture():
    capture = wavesight.open(EXAMPLE)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(count, [capture] * 8)) == {(8, 8)}
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(count, [capture] * 2).get(60) == [(8, 8)] * 2
