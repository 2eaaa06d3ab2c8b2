"""Times two ways to a data frame of all of a capture's instructions: the package, and `ui` JSON.

python crates/bench/dataframe.py CAPTURE
"""

import gc
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
import pandas
import polars

import wavesight

ROUNDS = 15
STEP_FIELDS = ["begin_cycle", "category", "stall_cycles", "latency_cycles", "line"]
COMPARED = ["begin_cycle", "stall_cycles", "latency_cycles", "address"]


def columns_from_json(ui: Path) -> dict[str, Any]:
    """Leaves the rows to NumPy, which is quicker than giving the frame lists of lists."""
    waves, addresses = [], []
    for listing in sorted(ui.rglob("code.json")):
        code = json.loads(listing.read_bytes())["code"]
        address_of_line = numpy.array([row[5] for row in code])
        for file in sorted(listing.parent.glob("se*_sm*_sl*_wv*.json")):
            steps = json.loads(file.read_bytes())["wave"]["instructions"] or []
            numbers = numpy.fromiter(itertools.chain.from_iterable(steps), numpy.int64)
            waves.append(numbers.reshape(-1, len(STEP_FIELDS)))
            addresses.append(address_of_line[waves[-1][:, -1]])
    return {
        **dict(zip(STEP_FIELDS, numpy.concatenate(waves).T, strict=True)),
        "address": numpy.concatenate(addresses),
        "wave": numpy.repeat(numpy.arange(len(waves)), [len(wave) for wave in waves]),
    }


def seconds(load: Callable[[], object]) -> float:
    gc.collect()
    start = time.perf_counter()
    frame = load()
    elapsed = time.perf_counter() - start
    del frame
    return elapsed


def compare(library: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> None:
    frames = ours(), theirs()
    totals = [[len(frame), *(int(frame[name].sum()) for name in COMPARED)] for frame in frames]
    if totals[0] != totals[1]:
        sys.exit(f"the frames differ: {totals}")
    del frames
    rounds = [(seconds(ours), seconds(theirs)) for _ in range(ROUNDS)]
    package, ui = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
    ratios = [slow / fast for fast, slow in rounds]
    print(
        f"{library}: {totals[0][0]:,} rows; package {package:.1f} ms, JSON {ui:.0f} ms; "
        f"{statistics.median(ratios):.1f} times as fast ({min(ratios):.1f} to {max(ratios):.1f})"
    )


def main(capture: str) -> None:
    def table() -> wavesight.Table:
        return wavesight.open(capture).table("instructions")

    with tempfile.TemporaryDirectory() as folder:
        export = [sys.executable, "-m", "wavesight", "export", capture, "--format", "ui"]
        subprocess.run([*export, "-o", folder], check=True, stdout=subprocess.DEVNULL)
        ui = Path(folder)
        compare(
            "pandas", lambda: table().to_pandas(), lambda: pandas.DataFrame(columns_from_json(ui))
        )
        compare(
            "Polars", lambda: table().to_polars(), lambda: polars.DataFrame(columns_from_json(ui))
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
