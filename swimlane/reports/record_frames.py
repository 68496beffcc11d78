"""Result records as a DataFrame whose columns and types do not depend on what happens to be missing.

Sections import this module, and `analyze` must start quickly, so pandas is imported only when a frame is made.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from swimlane.analysis.schedule.critical_path import CAUSES

if TYPE_CHECKING:
    import pandas as pd

_DTYPES: dict[object, str] = {
    float: "float64",
    float | None: "float64",
    int: "int64",
    int | None: "Int64",
    bool: "bool",
}


def records_frame(
    kind: type[msgspec.Struct], records: Sequence[msgspec.Struct], *, launch: int | None = None
) -> pd.DataFrame:
    """A column for each field of `kind`, after one for the `launch` if that is given."""
    import pandas as pd

    columns = {}
    if launch is not None:
        columns["launch"] = pd.Series(np.full(len(records), launch))
    for field in msgspec.structs.fields(kind):
        values = [getattr(record, field.name) for record in records]
        columns[field.name] = pd.Series(values, dtype=_DTYPES.get(field.type, "object"))
    return pd.DataFrame(columns)


def spread_waits(frame: pd.DataFrame) -> pd.DataFrame:
    """Replace the `waits_us` column of dictionaries with a column for each cause."""
    columns = {f"{cause}_us": np.array([each.get(cause, 0) for each in frame["waits_us"]], float) for cause in CAUSES}
    return frame.drop(columns="waits_us").assign(**columns)
