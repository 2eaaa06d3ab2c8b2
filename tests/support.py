"""What the tests share: the captures, and the command."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = ROOT / "examples/gemm"
SHARED = ROOT.parent / "shared/data"
CAPTURES = SHARED / "captures"

# The command that the package installs, unless WAVESIGHT names another build.
COMMAND = os.environ.get("WAVESIGHT", Path(sys.executable).with_name("wavesight"))


def run(*arguments, status=0):
    """Runs the command, checks its exit status, and gives the finished process."""
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done
