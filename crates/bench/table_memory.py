"""Compares the peak memory of streaming a table, for a trace and for one several times as long.

python crates/bench/table_memory.py [SHORT LONG]

The traces repeat that of the example, 500 and 5,000 times by default.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/gemm"
HEADER_BYTES = 8
BATCHES = """
import sys, wavesight
rows = sum(map(len, wavesight.open(sys.argv[1]).table("instructions").batches()))
print(f"{rows:,} instructions")
"""


def peak_megabytes(*arguments: str | Path) -> float:
    child = os.posix_spawn(sys.executable, (sys.executable, *arguments), os.environ)
    _, status, usage = os.wait4(child, 0)
    if status:
        sys.exit(f"failed: {arguments}")
    return usage.ru_maxrss * 1024 / 1e6


def measure(repeats: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        capture = shutil.copytree(EXAMPLE, Path(folder, "capture"))
        trace = next(capture.glob("*.att"))
        tokens = trace.read_bytes()[HEADER_BYTES:]
        with trace.open("ab") as file:
            file.writelines([tokens] * (repeats - 1))
        export = ["export", str(capture), "--format", "parquet", "-o", f"{folder}/dataset"]
        return peak_megabytes("-c", BATCHES, capture), peak_megabytes("-m", "wavesight", *export)


def main(short: int = 500, long: int = 5000) -> None:
    for name, less, more in zip(["batches", "parquet"], measure(short), measure(long), strict=True):
        growth = f"{more / less:.2f} times the memory for {long / short:g} times the trace"
        print(f"{name}: {less:.0f} MB, then {more:.0f} MB: {growth}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
