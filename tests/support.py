"""What the tests share: the captures, and the command."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = ROOT / "examples/gemm"
TRACE = "simulated_4000_shader_engine_0_1.att"
OBJECT = "simulated_gfx942_code_object_id_1.out"
SHARED = ROOT.parent / "shared/data"
CAPTURES = SHARED / "captures"
TABLES = [
    "dispatches",
    "waves",
    "instructions",
    "code",
    "occupancy",
    "counters",
    "waits",
    "loops",
    "derived_counters",
    "shader_data",
    "markers",
]

# The command that the package installs, unless WAVESIGHT names another build.
COMMAND = os.environ.get("WAVESIGHT", Path(sys.executable).with_name("wavesight"))


def run(*arguments, status=0):
    """Runs the command, checks its exit status, and gives the finished process."""
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def contents(dataset):
    """The bytes of each file of a dataset."""
    return {path.relative_to(dataset): path.read_bytes() for path in dataset.rglob("*.parquet")}


def real(name):
    """A real capture, as a test's parameter."""
    return pytest.param(CAPTURES / name, id=name, marks=pytest.mark.shared)


def copy_example(folder, engines=1):
    """Puts the example into `folder`, with its one trace as that of each engine."""
    folder.mkdir(parents=True)
    shutil.copy(EXAMPLE / OBJECT, folder)
    for engine in range(engines):
        shutil.copy(EXAMPLE / TRACE, folder / TRACE.replace("engine_0", f"engine_{engine}"))
    return folder
