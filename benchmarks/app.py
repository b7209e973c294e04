"""How long a person waits for the app's server, as medians of three starts."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import requests
from commands import write_cohort
from common import print_table, timed

QUESTION = {"kind": ["two groups"], "group": ["group"], "case": ["True"], "control": ["False"]}


def get(session, address):
    response = session.get(address)
    response.raise_for_status()
    return response.text


def preview(session, root, table):
    study = (
        session.post(f"{root}/new", allow_redirects=False).headers["Location"].removesuffix("data")
    )
    with table.open("rb") as file:
        session.put(f"{root}{study}upload?name=table.csv", data=file).raise_for_status()
    assert "features</b>" in get(session, f"{root}{study}data")
    return root + study


def one_start(tables, workspace):
    command = [sys.executable, "-m", "omisig", "app", "--no-browser", "--workspace", workspace]
    start, session, found = time.perf_counter(), requests.Session(), {}
    session.trust_env = False
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            root = address.split("/?")[0]
            get(session, address)
            found["First page"] = time.perf_counter() - start
            studies = {}
            for name, table in tables.items():
                found[f"Upload and preview, {name}"], studies[name] = timed(
                    preview, session, root, table
                )
            study = studies["118 x 228"]
            session.post(f"{study}entries", json=QUESTION)
            found["The question, with uneven columns"] = timed(get, session, f"{study}question")[0]
            time.sleep(3)  # A person takes longer than this to fill it in.
            start, page, waits = time.perf_counter(), session.post(f"{study}run").text, []
            while "Provisional" not in page:
                time.sleep(0.3)
                page = get(session, study)
            found["Provisional figure"] = time.perf_counter() - start
            while 'data-state="running"' in page and len(waits) < 40:
                time.sleep(0.1)
                wait, page = timed(get, session, study)
                waits += [wait, timed(get, session, root)[0]]
            found["Slowest page during a run"] = max(waits)
            found["Cancel"] = timed(session.post, f"{study}cancel")[0]
        finally:
            process.kill()
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        tables = {}
        for cases, controls, features in (
            (21, 97, 228),
            (210, 970, 228),
            (21, 97, 2280),
            (28, 95, 54_675),
        ):
            (folder := Path(name, f"{cases + controls:,} x {features:,}")).mkdir()
            tables[folder.name] = write_cohort(folder, cases, controls, features)[0]
        found = pd.DataFrame(
            [one_start(tables, Path(name, f"workspace {one}")) for one in range(3)]
        )
    print_table([{"Wait for": what, "s": seconds} for what, seconds in found.median().items()])
