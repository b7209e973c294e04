"""The examples in the docs run."""

import re
import shlex
import subprocess
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest
from cohorts import QUICK, omisig

from omisig import simulate_blocks, simulate_outcomes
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
        assert omisig(*shlex.split(command)[1:]) == 0


def test_blocks_command():
    blocks = simulate_blocks(30, (20, 20), random_state=0)
    for name, table in zip(("plasma", "urine"), blocks.tables.values(), strict=True):
        table.to_csv(f"{name}.csv")
    blocks.is_case.map({True: "ill", False: "well"}).rename("group").to_csv("clinical.csv")
    assert omisig(*shlex.split(examples("docs/methods.md", "sh")[0])[1:], "--repeats", 1) == 0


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
    for target in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()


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
    for command in examples("docs/outcomes.md", "sh")[0].splitlines():
        words = shlex.split(command)[1:]
        assert omisig(*words, *QUICK * (words[0] == "run")) == 0
