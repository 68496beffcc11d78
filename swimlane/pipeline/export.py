"""DataFrames to CSV and Parquet, with exact ids."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.pipeline.destination import refuse_foreign_table
from swimlane.reports.text import escape_formula
from swimlane.writers.output import write_file


def export_tables(tables: Mapping[str, pd.DataFrame], folder: Path, format: str, inputs: Sequence[Path]) -> list[Path]:
    if format not in ("csv", "parquet"):
        raise UsageError(f"'{format}' is not a table format. Choose csv or parquet.")
    paths = [folder / f"{name}.{format}" for name in tables]
    if format == "csv":
        for path, frame in zip(paths, tables.values(), strict=True):
            refuse_foreign_table(path, list(frame.columns))
    for path, frame in zip(paths, tables.values(), strict=True):
        write_file(path, [_csv(frame) if format == "csv" else _parquet(frame)], inputs=inputs)
    return paths


def _csv(frame: pd.DataFrame) -> bytes:
    text = {name: frame[name].map(escape_formula) for name in frame if frame[name].dtype.kind == "O"}
    return frame.assign(**text).to_csv(index=False, lineterminator="\r\n").encode()  # type: ignore[arg-type]


def _parquet(frame: pd.DataFrame) -> bytes:
    try:
        return frame.to_parquet(index=False)
    except ImportError:
        raise SwimlaneError(
            'Parquet needs pyarrow. Install the parquet extra: pip install ".[parquet]" in the clone.'
        ) from None
