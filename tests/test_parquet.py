"""`export --format parquet`, read back with DuckDB, Polars and pandas."""

import csv
import json
import re
import resource
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow.parquet
import pytest

from support import (
    CAPTURES,
    COMMAND,
    EXAMPLE,
    ROOT,
    SHARED,
    TABLES,
    TRACE,
    contents,
    copy_example,
    real,
    run,
)


def export(capture, folder, *options, status=0):
    return run("export", capture, "--format", "parquet", "-o", folder, *options, status=status)


def dataset(folder):
    """A function that answers queries over the tables in `folder`."""
    database = duckdb.connect()
    for table in TABLES:
        database.read_parquet(f"{folder}/{table}/*.parquet").create_view(table)
    return lambda query: database.sql(query).fetchall()


def csv_rows(capture, folder):
    run("export", capture, "--format", "stats-csv", "-o", folder / "stats.csv")
    with (folder / "stats.csv").open(newline="") as file:
        rows = [row for row in list(csv.reader(file))[1:] if not row[2].startswith(";")]
    return [(int(a), int(b), text, *map(int, rest), source) for a, b, text, *rest, source in rows]


@pytest.mark.parametrize(
    "capture",
    [
        pytest.param(EXAMPLE, id="example"),
        real("gfx950-mxfp4-m128-v0"),
        real("gfx942-loads-01"),
        real("gfx1100-r_2_8_16_4_4_16_4-c2a02a"),
        real("gfx1200-r_2_8_16_4_4_16_4-5bc7f1"),
    ],
)
def test_duckdb_reproduces_the_csv_and_the_report(capture, tmp_path):
    export(capture, tmp_path)
    query, rows = dataset(tmp_path), csv_rows(capture, tmp_path)
    executed = [(*row[:2], *row[3:7]) for row in rows if row[3] > 0]
    assert len(executed) > 5
    assert executed == query("""
        SELECT code_object, address,
               count(*), sum(latency_cycles), sum(stall_cycles), sum(idle_cycles)
        FROM instructions GROUP BY ALL ORDER BY ALL""")
    assert rows == query("""
        SELECT code_object, address, instruction,
               hits, latency_cycles, stall_cycles, idle_cycles, coalesce(source, '')
        FROM code""")

    [report] = json.loads(run("report", capture, "--json").stdout)["dispatches"]
    names = ["kernel", "target", "waves", "instructions", "launched_waves", "wave_cycles"]
    assert query(f"SELECT {', '.join(names)} FROM dispatches") == [tuple(map(report.get, names))]
    assert query("""
        SELECT count(*), sum(end_cycle - begin_cycle)
        FROM waves JOIN dispatches USING (dispatch_id) WHERE status = 'complete'
        """) == [(report["measured_waves"], report["wave_cycles"])]
    assert query("SELECT count(*) FROM occupancy JOIN dispatches USING (dispatch_id)") == [
        (report["launched_waves"],)
    ]
    assert query("""
        SELECT wave, count(*), max(step) + 1 FROM instructions GROUP BY wave ORDER BY wave
        """) == query("""
        SELECT wave, instructions, instructions FROM waves WHERE instructions > 0 ORDER BY wave""")


@pytest.mark.parametrize(
    "device", [(), ("--gpu", "MI300X", "--clock", 2100)], ids=["bare", "named"]
)
@pytest.mark.parametrize(
    "capture",
    [
        pytest.param(EXAMPLE, id="example"),
        real("gfx950-mxfp4-bn128-v2"),
        real("gfx950-mxfp4-no-code-object"),
        real("../../cases/kernels/paged-attention"),
    ],
)
def test_the_bound_work_and_structure_are_those_of_the_report(capture, device, tmp_path):
    device = device if capture == EXAMPLE else device[2:]
    export(capture, tmp_path, *device)
    [row] = pyarrow.parquet.read_table(tmp_path / "dispatches").to_pylist()
    [report] = json.loads(run("report", capture, "--json", "--top", 999, *device).stdout)[
        "dispatches"
    ]
    shares, work = report["bound"]["shares"] or {}, report["work"] or {}
    expected = {"bound": report["bound"]["kind"]}
    expected |= {f"time_{unit}": report["time"][unit] for unit in ["cycles", "microseconds"]}
    for name in ["matrix", "valu", "lds", "l1", "full", "flight", "idle"]:
        expected[f"{name}_share"] = shares.get(name)
    for name in ["matrix_flops_per_wave", "requested_bytes_per_wave"]:
        expected[name] = work.get(name)
    for name, fields in [
        ("rounds", ["compute_units", "mean_wave_cycles"]),
        ("wave_classes", ["waves", "instructions_per_wave"]),
    ]:
        expected[name] = [{field: one[field] for field in fields} for one in report[name]]
    assert expected["rounds"] and expected["time_cycles"]
    assert {name: row[name] for name in expected} == expected
    assert dataset(tmp_path)("SELECT rounds FROM dispatches") == [(expected["rounds"],)]
    frame = polars.read_parquet(tmp_path / "dispatches/*.parquet")
    assert frame["wave_classes"].to_list() == [expected["wave_classes"]]


def test_a_gfx9_barrier_keeps_both_entries(tmp_path):
    export(EXAMPLE, tmp_path)
    # 8 waves meet twice in each of 64 iterations.
    assert dataset(tmp_path)("""
        SELECT category, count(*) FROM instructions JOIN code USING (run_id, code_object, address)
        WHERE instruction = 's_barrier' GROUP BY ALL ORDER BY ALL
        """) == [("IMMED", 1024), ("MESSAGE", 1024)]


@pytest.mark.shared
def test_counters_total_those_of_the_report(tmp_path):
    capture = CAPTURES / "gfx950-gemm-counters"
    export(capture, tmp_path)
    [recording] = json.loads(run("report", capture, "--json").stdout)["recordings"]
    expected = [(one["name"], one["total"]) for one in recording["counters"]["counters"]]
    assert sum(total for _, total in expected) > 0
    sums = "SELECT name, sum(value) FROM counters GROUP BY counter, name ORDER BY counter"
    assert dataset(tmp_path)(sums)[: len(expected)] == expected
    export(capture, tmp_path, "--force", "--counters", "A,B")
    assert [name for name, _ in dataset(tmp_path)(sums)[:3]] == ["A", "B", None]


@pytest.mark.shared
def test_derived_counters_total_those_of_the_report(tmp_path):
    capture = SHARED / "rgp/vmem_chain"
    export(capture, tmp_path)
    [recording] = json.loads(run("report", capture, "--json").stdout)["recordings"]
    counters = recording["derived_counters"]["counters"]
    page = (ROOT / "docs/tables.md").read_text()
    [query] = re.findall(r"^    (SELECT name, .*?);$", page, re.S | re.M)
    rows = dataset(tmp_path)(query)
    assert rows == [(one["name"], pytest.approx(one["value"]), one["doubt"]) for one in counters]
    assert ("Write size", 512, None) in rows


@pytest.mark.shared
def test_rgp_files_and_ui_folders_join_one_dataset(tmp_path):
    for capture in [SHARED / "rgp", SHARED / "ui-only"]:
        export(capture, tmp_path)
    query = dataset(tmp_path)
    assert query("SELECT count(DISTINCT run_id) FROM instructions") == [(6,)]
    assert query("""
        SELECT count(*) FROM instructions
        JOIN waves USING (dispatch_id, wave) JOIN dispatches USING (dispatch_id)
        JOIN code ON (code.run_id, code.code_object, code.address)
            = (instructions.run_id, instructions.code_object, instructions.address)
        """) == query("SELECT count(*) FROM instructions")


def test_concurrent_writers_of_equal_names_make_one_dataset(tmp_path):
    copies = [copy_example(tmp_path / name / "trace") for name in "abcd"]
    out = tmp_path / "out"
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda copy: export(copy, out), copies))
    assert sorted(path.name for path in out.iterdir()) == sorted(TABLES)
    [(count,)] = dataset(out)("SELECT DISTINCT instructions FROM dispatches")
    expected = {str(copy): count for copy in copies}
    joined = "SELECT d.capture, count(*) FROM instructions JOIN dispatches d USING (dispatch_id)"
    assert dict(dataset(out)(f"{joined} GROUP BY ALL")) == expected
    assert (
        dict(polars.read_parquet(out / "instructions").group_by("capture").len().rows()) == expected
    )
    assert pandas.read_parquet(out / "instructions").capture.value_counts().to_dict() == expected


def test_a_capture_is_in_a_dataset_once(tmp_path):
    first, moved, out = copy_example(tmp_path / "a/b"), tmp_path / "moved", tmp_path / "out"
    export(first, out, "--name", "v1")
    before = contents(out)
    shutil.move(first, moved)
    assert "--force" in export(moved, out, "--name", "v1", status=1).stderr
    export(moved, out, "--name", "v1", "--force")
    assert contents(out) == before
    renamed = moved / f"9{TRACE}"
    (moved / TRACE).rename(renamed)
    assert "--force" in export(moved, out, "--name", "v1", status=1).stderr
    renamed.rename(moved / TRACE)

    # Another recording under the same names is another run. A cut has other times.
    run("cut", moved, "-o", tmp_path / "cut")
    export(tmp_path / "cut", out, "--name", "v1")
    assert dataset(out)("SELECT capture FROM dispatches") == [("v1",), ("v1",)]


def lose_an_engine(capture: Path) -> None:
    (capture / TRACE.replace("engine_0", "engine_1")).unlink()


def shorten_the_traces(capture: Path) -> None:
    for trace in capture.glob("*.att"):
        trace.write_bytes(trace.read_bytes()[:20_000])


def lose_the_code(capture: Path) -> None:
    next(capture.glob("*.out")).unlink()


@pytest.mark.parametrize("spoil", [lose_an_engine, shorten_the_traces, lose_the_code])
def test_a_recording_is_neither_doubled_nor_thinned(spoil, tmp_path):
    whole, part = (copy_example(tmp_path / name / "trace", engines=2) for name in "ab")
    spoil(part)
    expected, out = tmp_path / "expected", tmp_path / "out"
    for folder, capture in [(expected, whole), (out, part)]:
        export(capture, folder, "--name", "v1")
        export(part, folder, "--name", "other")
    before = contents(out)
    assert "--force" in export(whole, out, "--name", "v1", status=1).stderr
    assert contents(out) == before
    export(whole, out, "--name", "v1", "--force")
    assert contents(out) == contents(expected)
    assert "holds more" in export(part, out, "--name", "v1", "--force", status=1).stderr
    assert contents(out) == contents(expected)


def test_a_selection_does_not_hide_a_loss(tmp_path):
    capture, out = copy_example(tmp_path / "trace"), tmp_path / "out"
    export(capture, out)
    before = contents(out)
    elf = next(capture.glob("*.out"))
    elf.write_bytes(elf.read_bytes().replace(b".debug_", b".other_"))
    for selection in [("--kernel", "gemm"), ("--dispatch", "1.1")]:
        assert "source lines" in export(capture, out, *selection, "--force", status=1).stderr
    assert contents(out) == before


@pytest.mark.shared
@pytest.mark.parametrize("name", [(), ("--name", "v1")])
def test_the_json_of_rocprof_v2_replaces_its_raw_traces(name, tmp_path):
    folder = SHARED.parent / "cases/faults/v2-beside-raw"
    raw = ["export", *folder.glob("*.att"), "--format", "parquet", "-o", tmp_path, *name, "--force"]
    run(*raw)
    export(folder, tmp_path, *name, "--force")
    assert dataset(tmp_path)("SELECT count(*), count(address) FROM instructions") == [(11_844,) * 2]
    assert "holds more" in run(*raw, status=1).stderr


def test_forcing_one_run_keeps_the_others_of_its_capture(tmp_path):
    capture, out = copy_example(tmp_path / "trace"), tmp_path / "out"
    (capture / TRACE.replace("_0_1", "_0_2")).write_bytes((EXAMPLE / TRACE).read_bytes()[:-4000])
    export(capture, out, "--name", "v1")
    before = contents(out)
    assert len(before) == 2 * len(TABLES)
    export(capture, out, "--name", "v1", "--dispatch", "1", "--force")
    assert contents(out) == before


@pytest.mark.shared
def test_real_recordings_are_told_apart_by_their_waves(tmp_path):
    whole, out = CAPTURES / "gfx950-mxfp4-bn128-v2", tmp_path / "out"
    shutil.copytree(whole, tmp_path / "a/part", ignore=shutil.ignore_patterns("*engine_2*"))
    export(tmp_path / "a/part", out, "--name", "gemm")
    export(whole, out, "--name", "gemm", "--force")
    assert dataset(out)("SELECT count(*) FROM instructions") == [(137_888,)]
    # These are launches of one small kernel, so they are as alike as recordings get.
    others = [*CAPTURES.glob("gfx1100-E_3-*"), *CAPTURES.glob("gfx942-loads-*")]
    for other in others:
        export(other, out, "--name", "gemm", "--force")
    assert len(others) == 16
    assert len(list((out / "dispatches").iterdir())) == 17


@pytest.mark.shared
def test_a_ui_export_of_raw_addresses_keeps_the_elf_addresses(tmp_path):
    capture = CAPTURES / "gfx1100-r_2_8_16_4_4_16_4-c2a02a"
    run("export", capture, "--format", "ui", "-o", tmp_path / "ui")
    export(capture, tmp_path / "raw")
    export(tmp_path / "ui", tmp_path / "decoded")
    query = "SELECT address, elf_address FROM code WHERE code_object = 0 ORDER BY ALL"
    expected = dataset(tmp_path / "raw")(query)
    assert expected
    assert all(elf_address for _, elf_address in expected)
    assert dataset(tmp_path / "decoded")(query) == expected


def test_the_bytes_do_not_depend_on_the_threads(tmp_path):
    capture = copy_example(tmp_path / "trace", engines=3)
    for jobs in [1, 4]:
        export(capture, tmp_path / f"out{jobs}", "--jobs", jobs)
    assert len(contents(tmp_path / "out1")) == len(TABLES)
    assert contents(tmp_path / "out1") == contents(tmp_path / "out4")


def test_instructions_without_code_have_no_address(tmp_path):
    capture = copy_example(tmp_path / "a/trace")
    next(capture.glob("*.out")).unlink()
    assert "code object 1" in export(capture, tmp_path / "out").stderr
    query = dataset(tmp_path / "out")
    assert query("SELECT DISTINCT code_object, address FROM instructions") == [(None, None)]
    assert query("SELECT DISTINCT status FROM waves") == [("unplaced",)]


def test_a_failed_export_leaves_nothing(tmp_path):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    out = tmp_path / "out"
    command = [COMMAND, "export", EXAMPLE, "--format", "parquet", "-o", out]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=fill_the_disk)
    assert done.returncode == 1
    assert re.search(rf"{out}/\w+/\d+\.parquet: cannot write it: File too large", done.stderr)
    assert "no dispatch matches" in export(EXAMPLE, out, "--kernel", "other", status=1).stderr
    assert "give a folder" in export(EXAMPLE, tmp_path / "one.parquet", status=2).stderr
    assert not list(tmp_path.iterdir())


def test_the_columns_are_as_documented_and_of_types_that_spark_has(tmp_path):
    export(EXAMPLE, tmp_path)
    page = (ROOT / "docs/tables.md").read_text()
    for table in TABLES:
        schema = pyarrow.parquet.read_schema(next((tmp_path / table).iterdir()))
        assert schema.metadata[b"wavesight.schema_version"] == b"1"
        types = {one.name: str(one.type).split("<")[0] for one in schema}
        assert set(types.values()) <= {"bool", "int32", "int64", "double", "string", "list"}
        section = page.split(f"\n### {table}\n")[1].split("\n#")[0]
        documented = {"capture": "string", "run_id": "int64"}
        for names, kind in re.findall(r"^\| (`.*?`) \| (\w+\??) \|", section, re.MULTILINE):
            documented.update(dict.fromkeys(re.findall(r"\w+", names), kind))
        assert {one.name: types[one.name] + "?" * one.nullable for one in schema} == documented


@pytest.mark.shared
def test_the_json_of_rocprof_v2_gains_no_stalls_by_being_exported(tmp_path):
    capture = SHARED.parent / "cases/faults/v2-row-indexes"
    assert "Stall is 0" in run("export", capture, "--format", "ui", "-o", tmp_path / "ui").stderr
    for source in [capture, tmp_path / "ui"]:
        export(source, tmp_path / "out")
    assert dataset(tmp_path / "out")("""
        SELECT count(DISTINCT capture), count(stall_cycles), sum(latency_cycles) > 0 FROM code
        """) == [(2, 0, True)]


@pytest.mark.parametrize("scope", [(), ("--iterations", "2-3"), ("--cycles",)])
@pytest.mark.parametrize(
    "capture",
    [
        pytest.param(EXAMPLE, id="example"),
        real("gfx950-mxfp4-m128-v0"),
        real("gfx1200-r_2_8_16_4_4_16_4-5bc7f1"),
    ],
)
def test_sql_gives_the_hotspots_waits_and_loops_of_the_report(capture, scope, tmp_path):
    if "--cycles" in scope:
        [wave, *_] = json.loads(run("annotate", capture, "--list-waves", "--json").stdout)["waves"]
        scope = "--cycles", f"{wave['begin_cycle'] + 1001}-{wave['begin_cycle'] + 7000}"
    export(capture, tmp_path, *scope)
    query = dataset(tmp_path)
    printed = run("report", capture, "--json", "--top", 100_000, *scope).stdout
    [report] = json.loads(printed)["dispatches"]
    hotspots = {one["address"]: one["cycles"] for one in report["hotspots"] if one["cycles"]}
    assert len(hotspots) > 5
    assert hotspots == dict(
        query("""
        SELECT elf_address, sum(owned_cycles) AS cycles
        FROM instructions JOIN code USING (run_id, code_object, address)
        GROUP BY ALL HAVING cycles > 0""")
    )
    waits = [(one["wait"]["address"], one["cycles"], one["hits"]) for one in report["waits"]]
    assert waits
    assert sorted(waits) == query("""
        SELECT elf_address, cycles, waits.hits
        FROM waits JOIN code USING (run_id, code_object, address) ORDER BY ALL""")
    loops = [(one["header"], one["iterations"], one["cycles"]) for one in report["loops"]]
    assert sorted(loops) == query("""
        SELECT elf_address, iterations, cycles FROM loops JOIN code ON header = address ORDER BY ALL
        """)


def test_waves_and_iterations_have_the_numbers_of_annotate(tmp_path):
    capture = copy_example(tmp_path / "trace", engines=2)
    export(capture, tmp_path / "out")
    query = dataset(tmp_path / "out")
    waves = json.loads(run("annotate", capture, "--list-waves", "--json").stdout)["waves"]
    names = ["number", "engine", "simd", "slot", "begin_cycle"]
    assert len(waves) == 16
    assert query("SELECT wave_number, engine, simd, slot, begin_cycle FROM waves ORDER BY 1") == [
        tuple(wave[name] for name in names) for wave in waves
    ]
    part = json.loads(run("annotate", capture, "--json", "--wave", 10, "--iterations", 5).stdout)
    assert query("""
        SELECT address, sum(owned_cycles) FROM instructions JOIN waves USING (dispatch_id, wave)
        WHERE wave_number = 10 AND iteration = 5 GROUP BY ALL ORDER BY ALL
        """) == [(one["address"], one["cycles"]) for one in part["instructions"] if one["hits"]]


SCOPES = [
    ("--engine", "1"),
    ("--wave", "2-3"),
    ("--loop", "main"),
    ("--iterations", "2-3"),
    ("--cycles", "3000-9000"),
]


@pytest.mark.parametrize("scope", SCOPES, ids=" ".join)
def test_a_part_is_replaced_by_the_whole_but_not_the_whole_by_a_part(scope, tmp_path):
    capture, out = copy_example(tmp_path / "trace", engines=2), tmp_path / "out"
    export(capture, out, *scope)
    export(capture, out, *scope, "--force")
    export(capture, out, "--force")
    assert dataset(out)("SELECT scope, instructions FROM dispatches") == [(None, 2 * 16_168)]
    before = contents(out)
    assert "holds more" in export(capture, out, *scope, "--force", status=1).stderr
    assert contents(out) == before


def launched_twice(folder):
    trace = (EXAMPLE / TRACE).read_bytes()
    (copy_example(folder) / TRACE).write_bytes(trace + trace[8:])
    return folder


# The example runs in these cycles and has this iteration, but only a second launch has both.
LATE_ITERATION = "--iterations", 2, "--cycles", "40000-"


def test_one_launch_does_not_replace_its_run(tmp_path):
    capture, out = launched_twice(tmp_path / "trace"), tmp_path / "out"
    export(capture, out)
    before = contents(out)
    assert "holds more" in export(capture, out, "--dispatch", "1.2", "--force", status=1).stderr
    assert contents(out) == before


def test_a_scope_without_executions_changes_no_run(tmp_path):
    capture, out = copy_example(tmp_path / "trace"), tmp_path / "out"
    export(capture, out)
    before = contents(out)
    export(capture, out, "--iterations", 999, "--force", status=1)
    refusal = export(capture, out, *LATE_ITERATION, "--force", status=1)
    assert "no traced instruction ran" in refusal.stderr
    assert contents(out) == before


def test_a_run_of_which_the_scope_holds_nothing_is_left_as_it_is(tmp_path):
    capture, out = launched_twice(tmp_path / "trace"), tmp_path / "out"
    shutil.copy(EXAMPLE / TRACE, capture / TRACE.replace("_0_1", "_0_2"))
    export(capture, out, "--dispatch", 2)
    before = contents(out)
    export(capture, out, *LATE_ITERATION, "--force")
    assert before.items() < contents(out).items()
    assert dataset(out)("SELECT dispatch, scope FROM dispatches ORDER BY ALL") == [
        ("1.1", "iteration 2 of the main loop, cycles from 40,000 on"),
        ("1.2", "iteration 2 of the main loop, cycles from 40,000 on"),
        ("2", None),
    ]


def test_a_dispatch_without_executions_in_the_scope_has_a_row_for_its_waves(tmp_path):
    export(launched_twice(tmp_path / "trace"), tmp_path / "out", *LATE_ITERATION)
    assert dataset(tmp_path / "out")("""
        SELECT dispatch, measured_waves, count(*), sum(w.instructions)
        FROM waves w LEFT JOIN dispatches USING (dispatch_id) GROUP BY ALL ORDER BY ALL
        """) == [("1.1", 0, 8, 0), ("1.2", 8, 8, 8 * 30)]


@pytest.mark.parametrize("scope", SCOPES, ids=" ".join)
@pytest.mark.parametrize(
    "capture", [pytest.param(None, id="example"), real("gfx950-mxfp4-bn128-v2")]
)
def test_the_tables_of_a_part_name_it_and_agree(capture, scope, tmp_path):
    capture = capture or copy_example(tmp_path / "trace", engines=2)
    [*_, wave] = json.loads(run("annotate", capture, "--list-waves", "--json").stdout)["waves"]
    cycles = f"{wave['begin_cycle'] + 1001}-{wave['begin_cycle'] + 7000}"
    scope = scope[0], {"--engine": wave["engine"], "--cycles": cycles}.get(*scope)
    export(capture, tmp_path / "whole")
    export(capture, tmp_path / "part", *scope)
    whole, part = dataset(tmp_path / "whole"), dataset(tmp_path / "part")
    report = json.loads(run("report", capture, "--json", *scope).stdout)
    [dispatch] = report["dispatches"]
    assert report["scope"]
    assert part("SELECT scope, measured_waves, wave_cycles FROM dispatches") == [
        (report["scope"], dispatch["measured_waves"], dispatch["wave_cycles"])
    ]
    assert part("SELECT wave, count(*) FROM instructions GROUP BY ALL ORDER BY ALL") == part(
        "SELECT wave, instructions FROM waves WHERE instructions > 0 ORDER BY ALL"
    )
    count = "SELECT count(*) FROM instructions"
    assert [(0,)] < part(count) == part("SELECT sum(hits) FROM code") < whole(count)
    of_the_part = """scope, measured_waves, wave_cycles, mean_wave_cycles, matrix_utilisation,
        main_loop_share, main_loop_period_cycles"""
    others = f"SELECT * EXCLUDE ({of_the_part}) FROM dispatches"
    assert part(others) == whole(others)
    lives = "SELECT * EXCLUDE (instructions) FROM waves"
    assert set(part(lives)) <= set(whole(lives))
