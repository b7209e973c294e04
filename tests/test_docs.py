"""The examples in the docs run."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from cohorts import QUICK, omisig

from omisig import simulate_outcomes
from omisig.operations import KINDS
from omisig.settings import Study

ROOT = Path(__file__).parents[1]


def examples(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found
    return found


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_python_page():
    exec("".join(examples("docs/python.md", "python")), {})
    assert Path("results/report.html").exists()


def test_local_cluster():
    Path("example.py").write_text(examples("docs/long-runs.md", "python")[0])
    assert 0.6 < float(subprocess.check_output([sys.executable, "example.py"])) <= 1


def test_walkthrough(shared):
    Path("GastricCancer_NMR.xlsx").symlink_to(shared / "formats/cimcb/GastricCancer_NMR.xlsx")
    for command in examples("docs/walkthrough.md", "sh"):
        words = shlex.split(command)[1:]
        for option, value in ("--repeats", 1), ("--permutations", 19):
            words += [option, value] * (words[0] == "run" and option not in words)
        assert omisig(*words) == 0


@pytest.fixture
def study_files():
    """The files and columns that the manual's commands name."""
    made = simulate_outcomes(120, 40, explained=0.8, random_state=0)
    sheet = made.samples.sort_values("severity")[["severity", "storage_days"]]
    place = np.arange(len(sheet))
    sheet["diagnosis"] = np.where(place >= 60, "ill", "well")
    sheet["plate"], sheet["age"], sheet["person"] = place % 2, 30 + place % 37, place // 4
    sheet["pair"] = place % 60 // 2
    for prefix, part in ("", sheet[::2]), ("second_", sheet[1::2]):
        made.values.loc[part.index].iloc[:, :25].to_csv(f"{prefix}plasma.csv")
        part.to_csv(f"{prefix}clinical.csv")
    made.values.loc[sheet.index[::2]].iloc[5:, 25:].to_csv("urine.csv")


def run_quickly(commands):
    for command in commands.splitlines():
        words = shlex.split(command)[1:]
        assert omisig(*words, *QUICK * (words[0] == "run")) == 0


@pytest.mark.parametrize(
    "commands",
    [examples("docs/getting-started.md", "sh")[-1], *examples("docs/designs.md", "sh")],
    ids=lambda commands: commands.split()[-1],
)
def test_designs(study_files, commands):
    run_quickly(commands)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R and jsonlite")
def test_r_page(study_files, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    given = """values <- as.matrix(read.csv("plasma.csv", row.names = 1))
    clinical <- read.csv("clinical.csv", row.names = 1)[c("diagnosis", "age")]
    values[, 1] <- values[, 1] * ifelse(clinical$diagnosis == "ill", 50, 1)\n"""
    Path("example.R").write_text(given + examples("docs/r.md", "r")[0])
    printed = subprocess.check_output(["Rscript", "example.R"], text=True)
    summary = json.loads(Path("results/summary.json").read_text(encoding="utf-8"))
    assert f"signal {summary['estimate']:.7g} " in printed
    assert printed.count('"metabolite_') == summary["stable_markers"] > 0


def test_study_file():
    assert (
        Study.parse(tomllib.loads(examples("docs/outputs.md", "toml")[0])).groups.group
        == "diagnosis"
    )


def test_ci_runs_the_readmes_test_command():
    assert examples("README.md", "sh")[1].strip() in (ROOT / ".ci/run").read_text()


@pytest.mark.parametrize(
    "page", [*sorted(ROOT.glob("[db]*/*.md")), ROOT / "README.md"], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            ]


def test_the_model_files_page_lists_every_kind_and_field():
    kinds = (ROOT / "docs/model-file.md").read_text(encoding="utf-8").split("## Kinds")[1]
    rows = re.findall(r"^\| `(.+?)` \| (.+?) \|", kinds, re.MULTILINE)
    assert {name: re.findall(r"\w+", listed) for name, listed in rows} == {
        name: [one.name for one in fields(kind)] for name, kind in KINDS.items()
    }


def test_outcomes_page():
    made = simulate_outcomes(60, 20, random_state=0)
    made.values.to_csv("plasma.csv")
    made.samples.to_csv("clinical.csv")
    run_quickly(examples("docs/outcomes.md", "sh")[0])
