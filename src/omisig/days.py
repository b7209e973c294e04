"""Dates as spreadsheets number them, so that one which has lost its format means the same."""

import numpy as np
import pandas as pd

DAY_ZERO = pd.Timestamp("1899-12-30").as_unit("s")


def day_numbers(dates: pd.DatetimeIndex) -> np.ndarray:
    in_utc = dates.tz_convert(None) if dates.tz else dates
    return ((in_utc.as_unit("s") - DAY_ZERO) / pd.Timedelta(days=1)).to_numpy(copy=True)
