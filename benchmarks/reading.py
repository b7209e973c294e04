"""Time read_cohort against pandas.read_csv on a CSV file the size of a microarray study."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import median_time, print_environment, print_table

import omisig

SAMPLES, FEATURES = 123, 54_675
TARGET = 1.5


def expression_table():
    values = np.random.default_rng(0).normal(8, 2, (SAMPLES, FEATURES))
    ids = pd.Index([f"GSM{100_000 + sample}" for sample in range(SAMPLES)], name="sample_id")
    probes = pd.Index([f"{200_000 + probe}_at" for probe in range(FEATURES)], name="probe")
    return pd.DataFrame(values, ids, probes)


def write_csv(path, table, number_format):
    with path.open("w") as file:
        print(table.index.name, *table.columns, sep=",", file=file)
        for name, numbers in zip(table.index, table.to_numpy().tolist(), strict=True):
            print(name, ",".join(map(number_format.format, numbers)), sep=",", file=file)


def compare(path):
    ours, cohort = median_time(partial(omisig.read_cohort, path), budget=4)
    assert cohort.values.shape == (SAMPLES, FEATURES)
    theirs, _ = median_time(partial(pd.read_csv, path), budget=4)
    return {
        "MB": path.stat().st_size / 1e6,
        "omisig (s)": ours,
        "pandas (s)": theirs,
        "ratio": ours / theirs,
        f"at most {TARGET}": "yes" if ours <= TARGET * theirs else "NO",
    }


def main():
    print_environment("pandas", "pyarrow")
    table, rows = expression_table(), []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "expression.csv"
        for samples_in, turned in ("rows", table), ("columns", table.T):
            for numbers, number_format in ("3 decimals", "{:.3f}"), ("17 digits", "{:.17g}"):
                write_csv(path, turned, number_format)
                rows.append({"samples in": samples_in, "numbers": numbers, **compare(path)})
    print_table(rows)


if __name__ == "__main__":
    main()
