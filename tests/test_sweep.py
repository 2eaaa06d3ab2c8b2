"""The Dask recipe, on a cluster of two worker processes."""

import subprocess
import sys

import duckdb
import pytest
from distributed import LocalCluster

import wavesight
from support import CAPTURES, EXAMPLE, ROOT, TRACE, copy_example

RECIPE = ROOT / "examples/sweep.py"


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        yield cluster


def sweep(cluster, folder):
    """The names in the ranking, and what was said of the others."""
    command = [sys.executable, RECIPE, cluster.scheduler_address, folder, folder / "dataset"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [line.split()[0] for line in done.stdout.splitlines()[1:]], done.stderr


def test_bad_captures_are_reported_and_stop_nothing(cluster, tmp_path):
    good = [f"tile{size}" for size in range(1, 7)]
    for name in [*good, "cut", "garbage"]:
        copy_example(tmp_path / name)
    (tmp_path / "cut" / TRACE).write_bytes((EXAMPLE / TRACE).read_bytes()[:20_000])
    (tmp_path / "garbage" / TRACE).write_bytes(b"out of memory\n")
    (tmp_path / "empty").mkdir()
    for _ in ["first", "again"]:
        ranked, said = sweep(cluster, tmp_path)
        assert ranked == good
        assert [line.split("'")[1] for line in said.splitlines() if line.startswith("skipped")] == [
            "cut",
            "empty",
            "garbage",
        ]
        assert f"{tmp_path}/garbage/{TRACE}" in said
    waves = duckdb.read_parquet(f"{tmp_path}/dataset/waves/*.parquet")
    assert dict(waves.aggregate("capture, count(*)").fetchall()) == dict.fromkeys(good, 8)


@pytest.mark.shared
def test_real_variants_are_ranked_by_their_span(cluster, tmp_path):
    spans = {}
    for version in ["v0", "v1", "v3"]:
        (tmp_path / version).symlink_to(CAPTURES / f"gfx950-mxfp4-m128-{version}")
        [dispatch] = wavesight.open(tmp_path / version).report(0).dispatches
        spans[version] = dispatch.occupancy.span_cycles
    assert sweep(cluster, tmp_path)[0] == sorted(spans, key=spans.get) != sorted(spans)


def test_the_page_shows_the_recipe():
    shown = (ROOT / "docs/sweeps.md").read_text().split("```python\n")[1].split("```")[0]
    assert all(part.strip() in RECIPE.read_text() for part in shown.split("\n\n"))
