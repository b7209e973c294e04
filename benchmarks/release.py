"""Whole commands beside those of the last release, and beside the same job in R.

Usage: release.py PYTHON [runs | waits | r]. PYTHON is that of an environment with the release.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from commands import command, write_cohort
from common import COHORTS, manifest, print_table, timed

SIZES = ((21, 97, 228), (21, 97, 2280), (500, 1500, 1500), (28, 95, 54_675))
REAL = ("depression_menopause", "crc_sinha", "prostate_singh")


def beside(release, arguments, repeats=1):
    """`arguments` makes a command's words from a fresh folder."""
    found = {python: [] for python in (release, sys.executable)}
    for _ in range(repeats):
        for python, figures in found.items():
            with tempfile.TemporaryDirectory() as name:
                figures.append(command(*arguments(python, Path(name)), python=python))
    (old, old_memory), (new, new_memory) = (np.median(one, axis=0) for one in found.values())
    memory = {"Release, MB": round(old_memory), "Now, MB": round(new_memory)}
    return {"Release, s": old, "Now, s": new, "Ratio": old / new, **memory}


def real_study(name):
    entry, folder = manifest()[name], COHORTS / name
    groups = ["--case", entry["positive_label"], "--control", entry["control_label"]]
    return [
        folder / "features.csv.gz",
        "--samples",
        folder / "samples.csv",
        "--group",
        "group",
        *groups,
    ]


def runs(release, scratch):
    """Both have the same repeats and permutations by default."""
    studies = {name: real_study(name) for name in REAL}
    for cases, controls, features in SIZES:
        (folder := scratch / f"{cases + controls:,} x {features:,}").mkdir()
        studies[folder.name] = write_cohort(folder, cases, controls, features)
    beside(
        release, lambda _, out: ["run", *studies["118 x 228"], "--permutations", 1, "--out", out]
    )
    rows = []
    for name, data in studies.items():
        rows.append(
            {"Table": name}
            | beside(release, lambda _, out, data=data: ["run", *data, "--out", out])
        )
        print(rows[-1], file=sys.stderr, flush=True)
    print_table(rows)


def waits(release, scratch):
    data, extra, models = write_cohort(scratch, 21, 97, 228), [], {}
    for number, python in enumerate((release, sys.executable)):
        run = ["run", *data, "--permutations", 0, "--out", scratch / str(number)]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(scratch / f"cache {number}")}
        first, later = (command(*run, python=python, environment=environment)[0] for _ in range(2))
        extra.append(first - later)
        models[python] = run[-1] / "model.omisig"
    patient = scratch / "patient.csv"
    patient.write_text("".join(data[0].read_text().splitlines(keepends=True)[:2]))

    def predict(python, folder):
        return ["predict", models[python], patient, "--out", folder / "p.csv"]

    compiling = {"Release, s": extra[0], "Now, s": extra[1], "Ratio": extra[0] / extra[1]}
    print_table(
        [
            {"Command": "demo"} | beside(release, lambda _, out: ["demo", "--out", out]),
            {"Command": "predict, one patient"} | beside(release, predict, 5),
            {"Command": "A first run's extra wait"} | compiling,
        ]
    )


def r(_, scratch):
    data = write_cohort(scratch, 21, 97, 228)
    ours = command("run", *data, "--out", scratch / "out")[0]
    script = ["Rscript", Path(__file__).with_name("nested.R"), data[0], "5", "199"]
    theirs, printed = timed(subprocess.check_output, script)
    print_table(
        [
            {
                "omisig, s": ours,
                "R, s": theirs,
                "Ratio": theirs / ours,
                "R found": printed.decode().strip(),
            }
        ]
    )


if __name__ == "__main__":
    for part in sys.argv[2:] or ("runs", "waits", "r"):
        with tempfile.TemporaryDirectory() as name:
            globals()[part](sys.argv[1], Path(name))
