"""What earlier releases stored still opens. `stored/README.md` says how it was written."""

import json
import pickle
import re
import tarfile
from pathlib import Path

import duckdb
import polars
import pyarrow
import pyarrow.parquet
import pytest

import wavesight
from support import ROOT, TABLES, TRACE, contents, run

RUN_FILE = "1359408803153302.parquet"
ROWS = {"dispatches": 1, "waves": 8, "instructions": 16_168, "code": 129, "occupancy": 72}


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    """Each test runs in a fresh copy of the archives."""
    for commit in ["af88037", "8f8da10"]:
        with tarfile.open(ROOT / f"tests/stored/{commit}.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def export(name, *options, status=0):
    arguments = ["gemm", "--format", "parquet", "-o", "dataset", "--name", name, *options]
    return run("export", *arguments, status=status)


def stored_table(name):
    return pyarrow.parquet.read_table(f"dataset/{name}/{RUN_FILE}")


def unpickled(name):
    return pickle.loads(Path(f"pickles/{name}.pickle").read_bytes())


def assert_holds(table, stored):
    """Requires that `table` has every column of `stored`, with the same values."""
    assert table.select(stored.column_names).cast(stored.schema).equals(stored)


def assert_is_the_example(dispatch, wave_cycles=584_536, wait_cycles=252_352):
    """These are the figures that af88037 printed."""
    names = ["kernel", "target", "waves", "instructions", "launched_waves", "wave_cycles"]
    assert [dispatch[name] for name in names] == ["gemm", "gfx942", 8, 16_168, 72, wave_cycles]
    [wait, *_], [loop] = dispatch["hotspots"], dispatch["loops"]
    assert (wait["address"], wait["cycles"]) == (0x1848, wait_cycles)
    assert (loop["header"], loop["iterations"]) == (0x1820, 512)
    assert dispatch["matrix"]["busy_cycles"] == 65_536


def test_a_stored_run_is_recognised_and_gains_only_columns():
    before, tables = contents(Path("dataset")), {name: stored_table(name) for name in ROWS}
    assert {name: len(table) for name, table in tables.items()} == ROWS
    assert "--force" in export("stored", status=1).stderr
    assert "holds more" in export("stored", "--force", "--wave", 1, status=1).stderr
    assert contents(Path("dataset")) == before
    export("stored", "--force")
    assert set(contents(Path("dataset"))) == {Path(table, RUN_FILE) for table in TABLES}
    for name, table in tables.items():
        assert_holds(stored_table(name), table)
    assert stored_table("instructions")["owned_cycles"].null_count == 0


def test_a_stored_run_is_recognised_by_its_waves_when_its_traces_change():
    before, trace = contents(Path("dataset")), Path("gemm", TRACE)
    whole = trace.read_bytes()
    trace.write_bytes(whole[:20_000])
    assert "holds more" in export("stored", "--force", status=1).stderr
    assert contents(Path("dataset")) == before
    for engine in "01":
        trace.with_name(TRACE.replace("engine_0", f"engine_{engine}")).write_bytes(whole)
    export("stored", "--force")
    assert duckdb.sql("SELECT waves FROM 'dataset/dispatches/*.parquet'").fetchall() == [(16,)]


# Readers take the columns of the first file, so the new run's must come before and after the old.
@pytest.mark.parametrize("stored_name", ["0.parquet", "z.parquet"])
def test_the_documented_queries_read_old_and_new_runs_together(stored_name):
    before = contents(Path("dataset"))
    export("today")
    assert before.items() < contents(Path("dataset")).items()
    for path in Path("dataset").glob(f"*/{RUN_FILE}"):
        path.rename(path.with_name(stored_name))
    page = (ROOT / "docs/tables.md").read_text()
    [query], [script] = (re.findall(rf"```{it}\n(.*?)```", page, re.S) for it in ["sql", "python"])

    rows = duckdb.sql(query).fetchall()
    assert rows[0] == ("today", "s_waitcnt vmcnt(1)", 27, 252_352)
    rows = duckdb.sql(query.replace("LIMIT 10", "")).fetchall()
    stored, today = ([row[1:] for row in rows if row[0] == name] for name in ["stored", "today"])
    assert set(stored) == {(instruction, line, None) for instruction, line, _ in today}
    [report] = wavesight.open("gemm").report().dispatches
    assert sum(cycles for *_, cycles in today) == report.wave_cycles - report.split_cycles.idle

    names = {}
    exec(script, names)
    sums = polars.len(), polars.sum("stall_cycles"), polars.count("owned_cycles")
    assert names["steps"].group_by("capture").agg(*sums).sort("capture").collect().rows() == [
        ("stored", 16_168, 530_072, 0),
        ("today", 16_168, 530_072, 16_168),
    ]


def test_a_stored_ui_export_gives_the_report_and_the_source():
    Path("gemm/gemm.hip").unlink()
    report = json.loads(run("report", "ui", "--json").stdout)
    assert report["check"]["sound"]
    assert_is_the_example(*report["dispatches"])
    assert "__builtin_amdgcn_s_barrier" in run("annotate", "ui", "--by", "line").stdout
    # A folder gives its waves in another order, and so with other keys.
    columns = ["begin_cycle", "step", "address", "latency_cycles", "stall_cycles", "idle_cycles"]
    steps = wavesight.open("ui").table("instructions").to_polars()
    stored = polars.from_arrow(stored_table("instructions"))
    assert steps.select(columns).sort(columns).equals(stored.select(columns).sort(columns))


def test_a_stored_ui_export_is_replaced_only_by_as_much():
    replace = ["export", "gemm", "--format", "ui", "-o", "ui", "--force"]
    trace = Path("gemm", TRACE)
    whole = trace.read_bytes()
    trace.write_bytes(whole[:20_000])
    assert "holds more" in run(*replace, status=1).stderr
    trace.write_bytes(whole)
    run(*replace)


def test_a_stored_cut_gives_the_report_and_is_known_as_a_cut():
    report = json.loads(run("report", "cut", "--json").stdout)
    assert report["check"]["sound"]
    # On gfx9 a cut shifts the timings slightly.
    assert_is_the_example(*report["dispatches"], wave_cycles=584_504, wait_cycles=252_336)
    # A recorded trace in its place would be refused.
    run("cut", "gemm", "-o", "cut", "--force")


def test_a_stored_recording_gives_the_report_and_the_source():
    report = json.loads(run("report", "recording", "--json").stdout)
    assert report["check"]["sound"]
    assert_is_the_example(*report["dispatches"])
    # Only the manifest leads to the copy.
    assert "__builtin_amdgcn_s_barrier" in run("annotate", "recording", "--by", "line").stdout


@pytest.mark.parametrize("name", ["open", "decode"])
def test_stored_captures_dispatches_and_tables_decode(name):
    things = unpickled(name)
    capture, dispatch = things["capture"], things["dispatch"]
    assert capture.check().sound
    assert_is_the_example(*capture.report().dispatches)
    assert_is_the_example(dispatch.report())
    assert (dispatch.number, dispatch.waves, dispatch.mean_wave_cycles) == ("1", 8, 73_067)
    assert dispatch.loops[0].period_cycles.median == 1124
    assert dispatch.time.cycles == capture.dispatches[0].time.cycles > 73_067
    assert_holds(things["capture_table"].to_arrow(), stored_table("instructions"))
    assert_holds(things["dispatch_table"].to_arrow(), stored_table("waves"))


@pytest.mark.parametrize("name", ROWS)
def test_a_stored_batch_keeps_its_own_columns_in_every_library(name):
    batch, stored = unpickled("batches")[name], stored_table(name)
    assert (len(batch), batch.columns) == (ROWS[name], stored.column_names)
    assert pyarrow.schema(batch).names == stored.column_names
    again = pickle.loads(pickle.dumps(batch))
    # A capture in memory has no file names to tell its process by.
    compared = stored.select([it for it in stored.column_names if it != "process"])
    for table in [batch.to_arrow(), pyarrow.table(batch), again.to_arrow()]:
        assert_holds(table, compared)
    last = stored.column_names[-1]
    for frame in [batch.to_pandas(), batch.to_polars(), batch.to_numpy()]:
        assert list(frame[last]) == stored[last].to_pylist()


def test_stored_results_keep_their_fields_and_text():
    results = unpickled("results")
    assert_is_the_example(*results["report"].dispatches)
    assert_is_the_example(results["dispatch_report"])
    assert "Main loop: 0x1820 (gemm.hip:77), 98.6% of wave time" in str(results["report"])
    assert results["check"].waves_by_status.complete == 8
    assert "The capture is sound" in results["check"]._repr_html_()
    assert results["diff"].dispatches[0].wave_life_cycles.after == 73_067
    assert str(results["diff"]).endswith("No change: mean wave life is 73,067 cycles in both")
    assert results["loops"][0].period_cycles.median == 1124
