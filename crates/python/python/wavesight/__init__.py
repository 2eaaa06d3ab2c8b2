"""Explains why an AMD GPU kernel is slow, from its thread trace.

>>> capture = wavesight.open("examples/gemm")
>>> print(capture.report())
>>> frame = capture.table("instructions").to_pandas()
"""

from wavesight._capture import Capture, Dispatch, compare, diff
from wavesight._native import SCHEMA_VERSION, VERSION, CaptureError, CaptureWarning
from wavesight._open import decode, open
from wavesight._results import Record, Result
from wavesight._tables import Batch, Table, TableName

__version__: str = VERSION

__all__ = [
    "SCHEMA_VERSION",
    "Batch",
    "Capture",
    "CaptureError",
    "CaptureWarning",
    "Dispatch",
    "Record",
    "Result",
    "Table",
    "TableName",
    "compare",
    "decode",
    "diff",
    "open",
]
