"""Result records as a DataFrame whose columns and types do not depend on what happens to be missing."""

from collections.abc import Sequence

import msgspec
import pandas as pd

_DTYPES: dict[object, str] = {
    float: "float64",
    float | None: "float64",
    int: "int64",
    int | None: "Int64",
    bool: "bool",
}


def records_frame(kind: type[msgspec.Struct], records: Sequence[msgspec.Struct]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            field.name: pd.Series(
                [getattr(record, field.name) for record in records], dtype=_DTYPES.get(field.type, "object")
            )
            for field in msgspec.structs.fields(kind)
        }
    )
