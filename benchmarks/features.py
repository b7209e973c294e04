"""Each kind of study through the command line and Python, and each vendor's file.

Usage: features.py [studies | files]
"""

import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from commands import command
from common import COHORTS, median_time, print_table, timed

import omisig

GROUPS = {"group": "ill", "case": "true", "control": "false"}
STUDIES = {
    "Two groups": GROUPS,
    "With batches, a confounder and subgroups": GROUPS
    | {"batch": "lot", "adjust": "storage_days", "subgroup": "kind"},
    "A number": {"outcome": "severity"},
    "Three classes": {"group": "stage", "classes": ["mild", "moderate", "severe"]},
    "A time": {"time": "months", "event": "relapsed"},
}
EFFORT = {"repeats": 1, "permutations": 19}


def as_flags(options):
    for name, values in options.items():
        for value in np.atleast_1d(values):
            yield from ("--class" if name == "classes" else f"--{name}", value)


def studies():
    rows = {name: {"Study": name} for name in STUDIES}
    for samples, features in (120, 228), (1200, 228), (120, 2280):
        cohort = omisig.simulate_outcomes(samples, features, missing=0.05, random_state=0)
        turn = np.arange(samples)
        sheet = cohort.samples.assign(
            ill=cohort.samples["severity"] > 24, lot=turn % 4, kind=turn % 3 > 0
        )
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            cohort.values.round(1).to_csv(folder / "table.csv")
            sheet.drop(columns="subject").to_csv(folder / "sheet.csv")
            for study, own in STUDIES.items():
                options = own | EFFORT | {"samples": folder / "sheet.csv", "out": folder / study}
                by_command = command("run", folder / "table.csv", *as_flags(options))[0]
                in_python = timed(partial(omisig.run, folder / "table.csv", **options))[0]
                rows[study][f"{samples:,} x {features:,}"] = f"{by_command:.1f} / {in_python:.1f}"
    print_table(list(rows.values()))


def files():
    found = []
    for path in (COHORTS.parent / "exports").rglob("*.*"):
        with suppress(omisig.InputError):  # Sample sheets and notes lie there too.
            seconds = median_time(partial(omisig.read_cohort, path), 0.2)[0]
            found.append(
                {
                    "File": f"{path.parent.name}/{path.name}",
                    "MB": path.stat().st_size / 1e6,
                    "s": seconds,
                }
            )
    found.sort(key=lambda row: -row["s"])
    median = {"File": f"Median of {len(found)}", "s": float(np.median([row["s"] for row in found]))}
    print_table([*found[:3], median])


if __name__ == "__main__":
    for part in sys.argv[1:] or ("studies", "files"):
        globals()[part]()
