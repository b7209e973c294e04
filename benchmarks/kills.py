"""Kill each command that writes at random moments: is a result ever left in part, or not regained?

Usage: kills.py [kills for each command] [COMMAND...]
"""

import hashlib
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
from common import print_table, simulated

QUICK = ["--folds", 3, "--repeats", 1]


def start(arguments):
    words = [sys.executable, "-m", "omisig", *map(str, arguments)]
    return subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def finish(arguments):
    assert start(arguments).wait() == 0, arguments


def contents(folder, earlier=None):
    """The hash of each file that a user sees. Those that differ from run to run need only be whole."""
    found = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if path.is_file() and not any(part.startswith(".") for part in name.parts):
            found[name] = hashlib.sha256(content := path.read_bytes()).digest()
            if path.suffix == ".pdf" and content.rstrip().endswith(b"%%EOF"):
                found[name] = "whole"
            elif earlier and found[name] != earlier.get(name) and is_whole_archive(path):
                found[name] = "new and whole"
    return found


def is_whole_archive(path):
    if path.suffix not in (".zip", ".xlsx") or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return archive.testzip() is None


def survive(arguments, out, count, rng):
    """The command replaces what is in `out`. Half of the kills fall in its last fifth, as it writes."""
    saved, earlier = shutil.copytree(out, out.with_name("saved")), contents(out)
    began = time.perf_counter()
    finish(arguments)
    seconds, later = time.perf_counter() - began, contents(out, earlier)
    row = {"Command": arguments[0], "Killed": 0, "Mixed": 0, "Damaged or lost files": 0}
    while row["Killed"] < count:
        shutil.rmtree(out)
        shutil.copytree(saved, out)
        process = start(arguments)
        time.sleep(seconds * rng.uniform(0.8 * (row["Killed"] % 2), 1))
        process.kill()
        if process.wait() == 0:
            seconds *= 0.95
            continue
        found = contents(out, earlier)
        row["Killed"] += 1
        row["Mixed"] += found not in (earlier, later)
        damaged = [
            path for path in found if found[path] not in (earlier.get(path), later.get(path))
        ]
        row["Damaged or lost files"] += len(damaged) + len(
            earlier.keys() & later.keys() - set(found)
        )
        if found not in (earlier, later) or row["Killed"] == count:
            finish(arguments)
            assert contents(out, earlier) == later
    shutil.rmtree(saved)
    return row


def main(count=20, *commands):
    rng, rows = np.random.default_rng(0), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        X, y = simulated(0, 20, 30, 40)
        X.assign(group=y).to_csv(table := folder / "table.csv")
        X[:10].to_csv(folder / "few.csv")
        data = [table, "--group", "group", "--case", "true", "--control", "false", *QUICK]
        run = ["run", *data, "--permutations", 0, "--out", folder / "run"]
        compare = ["compare", *data, "--grid.member", "svm", "--grid.member", "forest"]
        compare += ["--out", folder / "compare"]
        predict = ["predict", folder / "run/model.omisig", "--out", folder / "predict/p.csv"]
        (folder / "predict").mkdir()
        for first, again, out in (
            (run, [*run, "--seed", 1], "run"),
            (compare, [*compare, "--seed", 1], "compare"),
            ([*predict, folder / "few.csv"], [*predict, table], "predict"),
            (["report", folder / "run"], ["report", folder / "run"], "run"),
            (["demo", "--out", folder / "demo"], ["demo", "--out", folder / "demo"], "demo"),
        ):
            finish(first)
            if commands and again[0] not in commands:
                continue
            rows.append(survive(again, folder / out, int(count), rng))
            print(rows[-1], file=sys.stderr, flush=True)
    print_table(rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
