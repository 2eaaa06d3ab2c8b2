"""Gathers a sweep into one Parquet dataset on Dask workers, and ranks its variants.

python examples/sweep.py SCHEDULER SWEEP DATASET
"""

import sys
from pathlib import Path

import duckdb
from distributed import Client

import wavesight

RANKING = """
    SELECT capture AS variant,
           round(sum(wave_cycles) / sum(measured_waves)) AS mean_wave_cycles,
           max(span_cycles) AS span_cycles,
           round(avg(matrix_utilisation), 3) AS matrix_utilisation
    FROM dispatches WHERE measured_waves > 0
    GROUP BY capture ORDER BY span_cycles, variant
"""


def add(variant: Path, dataset: Path) -> None:
    capture = wavesight.open(variant, name=variant.name, jobs=1)
    health = capture.check()
    if not health.sound:
        raise wavesight.CaptureError(str(health))
    # Dask runs a task again if its worker dies, and then the files may be there already.
    capture.to_parquet(dataset, force=True)


def main(scheduler: str, sweep: Path, dataset: Path) -> None:
    variants = sorted(path for path in sweep.iterdir() if path.is_dir() and path != dataset)
    with Client(scheduler) as client:  # type: ignore[no-untyped-call]
        tasks = client.map(add, variants, dataset=dataset, pure=False)
        errors = [task.exception() for task in tasks]
    for variant, error in zip(variants, errors, strict=True):
        if error:
            print(f"skipped {variant.name!r}: {error}", file=sys.stderr)
    if all(errors):
        sys.exit("no variant could be read")
    duckdb.read_parquet(f"{dataset}/dispatches/*.parquet").create_view("dispatches")
    print(duckdb.execute(RANKING).df().to_string(index=False))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve())
