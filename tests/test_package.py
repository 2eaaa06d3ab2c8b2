"""The Python package against the command line."""

import json
import pickle
import shutil
import sys
from subprocess import check_output

import pytest

import wavesight
from support import CAPTURES, EXAMPLE, OBJECT, ROOT, TRACE, copy_example, real, run

EXAMPLE_BYTES = (EXAMPLE / TRACE).read_bytes(), (EXAMPLE / OBJECT).read_bytes()


def assert_prints(result, *command):
    assert result == json.loads(run(*command, "--json").stdout)
    # Only a hint, which names an argument in place of a flag, may differ.
    printed = run(*command).stdout.splitlines()
    for ours, theirs in zip(str(result).split("\n"), printed, strict=True):
        theirs = theirs.replace("`wavesight what-if`", "what_if()")
        assert ours == theirs or ("--" in theirs and "=" in ours and "--" not in ours)


@pytest.mark.parametrize(
    "path", [pytest.param(EXAMPLE, id="example"), real("gfx1200-r_2_8_16_4_4_16_4-5bc7f1")]
)
def test_results_are_those_of_the_command_line(path):
    capture = wavesight.open(path)
    assert_prints(capture.report(), "report", path)
    options = ["--top", 2, "--hidden-latency"]
    assert_prints(capture.report(2, hidden_latency=True), "report", path, *options)
    assert_prints(capture.check(), "check", path)
    assert_prints(wavesight.diff(capture, path), "diff", path, path)
    assert_prints(wavesight.compare(capture, path, path), "compare", path, path, path)


def test_the_gpu_the_clock_and_the_summary_are_those_of_the_command_line():
    capture, flags = wavesight.open(EXAMPLE), ["--gpu", "MI300X", "--clock", 2100]
    given = {"gpu": "MI300X", "clock": 2100}
    assert capture.report(**given) != capture.report()
    assert_prints(capture.report(**given), "report", EXAMPLE, *flags)
    summary = capture.report(summary=True, **given)
    assert_prints(summary, "report", EXAMPLE, "--summary", *flags)
    assert capture.dispatches[0].report(summary=True, **given) == summary.dispatches[0]
    for call in [wavesight.diff, wavesight.compare]:
        assert_prints(call(capture, capture, **given), call.__name__, EXAMPLE, EXAMPLE, *flags)


@pytest.mark.parametrize("bad", [{"gpu": "H100"}, {"clock": 2.1}, {"clock": float("nan")}])
def test_a_bad_gpu_or_clock_is_a_value_error(bad):
    capture = wavesight.open(EXAMPLE)
    for report in [capture.report, capture.dispatches[0].report]:
        with pytest.raises(ValueError, match=f"{next(iter(bad))}: expected"):
            report(**bad)
    with pytest.raises(ValueError, match="expected"):
        wavesight.compare(capture, capture, **bad)


def test_what_if_is_that_of_the_command_line():
    capture = wavesight.open(EXAMPLE)
    every = capture.what_if()
    assert every == json.loads(run("what-if", EXAMPLE, "--json").stdout)
    assert every.edits[0].edit == "extra-stage" and every.edits[0].time_change < -0.3
    assert "--edit" not in str(every)
    both = capture.dispatches[0].what_if("extra-stage", "hide-lds-waits")
    assert_prints(both, "what-if", EXAMPLE, "--edit", "extra-stage", "--edit", "hide-lds-waits")
    assert capture.what_if(both.edits[0].edit) == both
    with pytest.raises(ValueError, match="expected hoist-loads"):
        capture.what_if("magic")
    with pytest.raises(wavesight.CaptureError, match="does not apply"):
        capture.what_if("drop-wait=0x4")


def test_compare_takes_dispatches_and_survives_a_bad_path(tmp_path):
    capture = wavesight.open(EXAMPLE, name="gemm")
    [kernel] = wavesight.compare(capture, tmp_path / "missing", capture.dispatches[0]).kernels
    assert [(one.name, one.rank) for one in kernel.variants] == [
        ("gemm", 1),
        ("gemm, dispatch 1", 1),
        (str(tmp_path / "missing"), None),
    ]
    assert "cannot be read" in kernel.variants[2].reason
    with pytest.raises(ValueError, match="two or more"):
        wavesight.compare(capture)
    with pytest.raises(wavesight.CaptureError, match="no variant"):
        wavesight.compare(tmp_path / "missing", tmp_path / "gone")


@pytest.mark.shared
def test_a_diff_of_two_real_dispatches():
    paths = [CAPTURES / f"gfx950-mxfp4-m128-{version}" for version in ["v0", "v1"]]
    changes = wavesight.diff(*(wavesight.open(path).dispatches[0] for path in paths))
    assert changes == json.loads(run("diff", *paths, "--json").stdout)


def test_a_dispatch_has_its_report_and_loops():
    capture = wavesight.open(EXAMPLE)
    [gemm] = capture.dispatches
    assert (gemm.number, gemm.target, gemm.waves) == ("1", "gfx942", 8)
    assert gemm.report() == capture.report().dispatches[0]
    [loop] = gemm.loops
    assert (loop.header, loop.iterations, loop.period_cycles.median) == (0x1820, 8 * 64, 1124)
    with pytest.raises(AttributeError, match="period_cycles"):
        _ = loop.period


def test_a_dispatch_has_its_time_even_if_it_was_listed_without():
    [gemm] = wavesight.open(EXAMPLE).dispatches
    assert gemm.time == gemm.report().time
    assert gemm.time.cycles == gemm.report().occupancy.span_cycles
    capture, listed = gemm._arguments()
    earlier = wavesight.Dispatch(capture, {key: listed[key] for key in listed if key != "time"})
    assert earlier.time == gemm.time


def test_dispatches_with_one_number_stay_apart(tmp_path):
    copy_example(tmp_path / "a")
    copy_example(tmp_path / "b", engines=2)
    small, large = wavesight.open(tmp_path).dispatches
    assert small.number == large.number
    assert [one.report().waves for one in (small, large)] == [8, 16]
    assert [len(one.table("waves").to_arrow()) for one in (small, large)] == [8, 16]
    [pair] = wavesight.diff(small, large).dispatches
    assert (pair.before.measured_waves, pair.after.measured_waves) == (8, 16)


def test_dispatches_of_one_trace_stay_apart():
    trace, code = EXAMPLE_BYTES
    capture = wavesight.decode(trace + trace[8:], code)
    assert [one.number for one in capture.dispatches] == ["1.1", "1.2"]
    ids = capture.table("dispatches").to_arrow()["dispatch_id"].to_pylist()
    assert len(set(ids)) == 2
    for one, expected, entry in zip(
        capture.dispatches, ids, capture.report().dispatches, strict=True
    ):
        assert one.report() == entry
        for name, rows in [("instructions", one.instructions), ("occupancy", entry.launched_waves)]:
            assert one.table(name).to_arrow()["dispatch_id"].to_pylist() == [expected] * rows
        assert sum(one.table("code").to_arrow()["hits"].to_pylist()) == one.instructions


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_bytes_give_what_their_files_do(kind):
    trace, code = map(kind, EXAMPLE_BYTES)
    expected = wavesight.open(EXAMPLE).dispatches[0].report().hotspots
    assert wavesight.decode(trace, code).dispatches[0].report().hotspots == expected
    assert wavesight.decode([trace, trace], code).dispatches[0].waves == 16


@pytest.mark.shared
def test_a_raw_trace_is_placed_at_its_load_address():
    folder = CAPTURES / "gfx1100-r_2_8_16_4_4_16_4-c2a02a"
    traces = [path.read_bytes() for path in sorted(folder.rglob("*.att"))]
    code = next(folder.rglob("*.out")).read_bytes()
    files = wavesight.open(folder)
    first = files.table("code").to_arrow().to_pylist()[0]
    base = first["address"] - first["elf_address"]
    assert base > 0
    for capture in [wavesight.decode(traces, code, base), wavesight.decode(traces, {base: code})]:
        assert [one.kind for one in capture.check().findings] == ["no_line_table"]
        assert capture.dispatches[0].report().hotspots == files.dispatches[0].report().hotspots
    assert f"the code at {base:#x}" in str(wavesight.decode(traces, code, base + 4096).check())


def test_missing_code_can_be_supplied(tmp_path):
    shutil.copy(EXAMPLE / TRACE, tmp_path)
    with pytest.warns(wavesight.CaptureWarning, match="code object 1") as warned:
        wavesight.open(tmp_path / TRACE).report()
    assert warned[0].filename == __file__
    for options in [{"code_objects": EXAMPLE / OBJECT}, {"code_object_ids": {1: EXAMPLE / OBJECT}}]:
        assert wavesight.open(tmp_path / TRACE, **options).check().sound


def test_advice_names_arguments_and_no_flag(tmp_path):
    shutil.copy(EXAMPLE / TRACE, tmp_path)
    bare, whole = wavesight.open(tmp_path / TRACE), wavesight.open(EXAMPLE)
    with pytest.warns(wavesight.CaptureWarning, match=r"code_object_ids=\{1: FILE\}") as warned:
        report = bare.report()
    with pytest.raises(wavesight.CaptureError, match="matches kernel='none'") as raised:
        wavesight.open(EXAMPLE, kernel="none").report()
    unused = wavesight.open(EXAMPLE, code_object_ids={9: EXAMPLE / OBJECT}).check()
    assert f"code_objects='{EXAMPLE / OBJECT}'" in " ".join(str(unused).split())
    [action] = bare.check().findings[0].actions
    assert (action.action, action.id) == ("supply_code_object", 1)
    for said in [warned[0].message, raised.value, report, unused, whole.report()]:
        assert "--" not in str(said)
        assert "`wavesight " not in str(said)


def test_bad_input_raises_what_it_should(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "bad.att").write_bytes(b"not a trace at all")
    trace, code = EXAMPLE_BYTES
    capture, error = wavesight.open(EXAMPLE), wavesight.CaptureError
    capture.to_parquet(tmp_path / "out")
    for kind, message, call in [
        (FileNotFoundError, "missing", lambda: wavesight.open(tmp_path / "missing")),
        (error, "no thread trace", lambda: wavesight.open(tmp_path / "empty")),
        (error, "bad.att", lambda: wavesight.open(tmp_path / "bad.att")),
        (error, "no dispatch matches", lambda: wavesight.open(EXAMPLE, dispatch=7)),
        (error, "no dispatch matches", lambda: wavesight.open(EXAMPLE, kernel="x" * 9).dispatches),
        (error, "memory, trace 0", lambda: wavesight.decode(b"", code)),
        (error, "no thread trace", lambda: wavesight.decode([], code)),
        (error, "memory, code object 0", lambda: wavesight.decode(trace, code[:100])),
        (TypeError, "open takes", lambda: wavesight.decode("trace.att", code)),
        (TypeError, "decode takes", lambda: wavesight.open(trace)),
        (ValueError, "expected a number", lambda: wavesight.open(EXAMPLE, dispatch="first")),
        (ValueError, "jobs", lambda: wavesight.open(EXAMPLE, jobs=0)),
        (ValueError, "top", lambda: capture.report(-1)),
        (ValueError, "load address", lambda: wavesight.decode(trace, code, -1)),
        (ValueError, "is a folder", lambda: capture.to_parquet(tmp_path / "all.parquet")),
        (ValueError, "there are dispatches, waves", lambda: capture.table("wave")),
        (FileExistsError, "force=True", lambda: capture.to_parquet(tmp_path / "out")),
        (NotADirectoryError, "bad.att", lambda: capture.to_parquet(tmp_path / "bad.att")),
    ]:
        with pytest.raises(kind, match=message) as raised:
            call()
        assert type(pickle.loads(pickle.dumps(raised.value))) is kind


def test_handles_and_results_pickle(tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLE.parent)
    captures = [wavesight.open("gemm", kernel="gemm"), wavesight.decode(*EXAMPLE_BYTES)]
    monkeypatch.chdir(tmp_path)
    for capture in captures:
        report, table = capture.report(), capture.table("instructions")
        things = capture, capture.dispatches[0], report, table, next(table.batches())
        copy, dispatch, copied_report, *tables = pickle.loads(pickle.dumps(things))
        assert copy.report() == copied_report == report
        assert str(copied_report) == str(report)
        assert dispatch.loops == copied_report.dispatches[0].loops
        assert all(one.to_arrow() == table.to_arrow() for one in tables)
    assert len(pickle.dumps(captures[0].table("instructions"))) < 1000


def test_a_pickle_of_another_form_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("wavesight._base.PICKLE_VERSION", 2)
        later = pickle.dumps(wavesight.open(EXAMPLE))
    with pytest.raises(pickle.UnpicklingError, match="form 2"):
        pickle.loads(later)


def test_text_from_a_capture_stays_text_in_jupyter():
    trace, code = EXAMPLE_BYTES
    capture = wavesight.decode(trace, code.replace(b"gemm", b"<i>\x1b"), name="<b>")
    [dispatch] = capture.dispatches
    assert "<i>\x1b" in dispatch.kernel
    for thing in [capture, dispatch, capture.report(), wavesight.diff(capture, capture)]:
        page = thing._repr_html_()
        assert r"&lt;i&gt;\u{1b}" in page
        assert not any(raw in page for raw in ["<i>", "<b>", "\x1b"])
        assert "\x1b" not in repr(thing)


def test_the_module_is_the_command_too():
    printed = check_output([sys.executable, "-m", "wavesight", "--version"], text=True)
    assert printed == f"wavesight {wavesight.__version__}\n"


def test_the_command_starts_itself_for_a_disassembler(tmp_path, monkeypatch):
    # Only the child process tries to load the library, so only it can name the file.
    monkeypatch.setenv("WAVESIGHT_LLVM", str(tmp_path / "libLLVM.so"))
    said = run("report", EXAMPLE, "--disassembler", "llvm", status=1).stderr
    assert f"{tmp_path}/libLLVM.so" in said


def test_the_examples_of_the_page_run(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    page, names = (ROOT / "docs/python.md").read_text(), {}
    for block in page.split("```python\n")[1:]:
        exec(block.split("```")[0], names)
    assert "Main loop: 0x1820" in capsys.readouterr().out
    assert names["stalled"] == names["steps"].stall_cycles.sum() > 0


def test_named_counters_are_those_of_the_command_line(tmp_path):
    counters = tmp_path / "simulated.csv"
    rows = [f"1,1,147456,gemm,256,TCC_{name}_sum,{n}" for name, n in [("HIT", 3), ("MISS", 1)]]
    header = "Dispatch_Id,Agent_Id,Grid_Size,Kernel_Name,Workgroup_Size,Counter_Name,Counter_Value"
    counters.write_text("\n".join([header, *rows]))
    report = pickle.loads(pickle.dumps(wavesight.open(EXAMPLE, pmc=counters))).report()
    assert report["dispatches"][0]["pmc"]["l2_hit_rate"] == 0.75
    assert_prints(report, "report", EXAMPLE, "--pmc", counters)
