"""No file of the user's is lost, and a folder holds one command's results, whole."""

import errno
import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from cohorts import QUICK, omisig, two_groups, write_study

import omisig as package
from omisig.commands.demo import write_demo_inputs
from omisig.commands.inspect import _quoted
from omisig.errors import InputError
from omisig.files import writer as writer_module
from omisig.files.writer import writing
from omisig.report import Report

OLD, NEW = {"a": b"1", "tables/b": b"1", "stale/c": b"1"}, {"a": b"2", "tables/b": b"2", "d": b"2"}


def publish(folder, files, command="run"):
    with writing(folder, command) as writer:
        for name, content in files.items():
            writer.add(name, content)


def visible(folder):
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return {
        name: path.read_bytes() for name, path in paths.items() if name[0] != "." and path.is_file()
    }


def test_a_rerun_replaces_its_own_files_and_nothing_else(tmp_path):
    publish(tmp_path, OLD)
    (tmp_path / "tables" / "mine").write_bytes(b"x")
    publish(tmp_path, {"p.csv": b"p"}, "predict")
    publish(tmp_path, NEW)
    assert visible(tmp_path) == NEW | {"tables/mine": b"x", "p.csv": b"p"}
    assert {path.name for path in tmp_path.iterdir()} == {
        ".omisig-files.json",
        "a",
        "d",
        "tables",
        "p.csv",
    }
    (tmp_path / "usual").mkdir()
    assert (tmp_path / "tables").stat().st_mode == (tmp_path / "usual").stat().st_mode


@pytest.mark.parametrize(
    ("name", "command", "words"),
    [
        ("a", "run", "you have changed"),
        ("d", "run", "your 'd'"),
        (None, "compare", "of `omisig run`"),
    ],
)
def test_other_files_are_never_replaced(tmp_path, name, command, words):
    publish(tmp_path, OLD)
    if name:
        (tmp_path / name).write_bytes(b"mine")
    before = visible(tmp_path)
    with pytest.raises(InputError, match=words):
        publish(tmp_path, NEW, command)
    assert visible(tmp_path) == before


def test_a_stale_file_that_was_changed_stays(tmp_path):
    publish(tmp_path, OLD)
    (tmp_path / "stale" / "c").write_bytes(b"mine")
    publish(tmp_path, NEW)
    assert visible(tmp_path) == NEW | {"stale/c": b"mine"}


@pytest.mark.parametrize("failing", range(7))
def test_a_file_that_is_open_elsewhere_leaves_the_old_results_whole(tmp_path, monkeypatch, failing):
    publish(tmp_path, OLD)
    move, calls = Path.replace, iter(range(-1, 100))

    def unless_open(source, target):
        if next(calls) == failing:
            raise PermissionError(errno.EACCES, "Access is denied")
        return move(source, target)

    monkeypatch.setattr(Path, "replace", unless_open)
    with pytest.raises(InputError, match="close it"):
        publish(tmp_path, NEW)
    assert visible(tmp_path) == OLD
    publish(tmp_path, NEW)
    assert visible(tmp_path) == NEW


KILLED = """
import os, sys
from pathlib import Path
from omisig.files.writer import writing
move, left = Path.replace, iter(range(int(sys.argv[2]), -1, -1))
Path.replace = lambda *paths: move(*paths) if next(left) else os._exit(9)
with writing(Path(sys.argv[1]), "run") as writer:
    for name in "a", "tables/b", "d":
        writer.add(name, b"2")
"""


@pytest.mark.parametrize("moves", range(8))
def test_a_kill_between_any_two_moves_mixes_nothing_and_is_mended(tmp_path, moves):
    publish(tmp_path, OLD)
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path, str(moves)]).returncode == 9
    assert len(set(visible(tmp_path).values())) <= 1
    publish(tmp_path, {}, "predict")
    assert visible(tmp_path) == (NEW if moves else OLD)


def test_a_second_writer_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(writer_module, "_WAIT_SECONDS", 0.05)
    with writing(tmp_path, "run") as first:
        first.add("a", b"1")
        with pytest.raises(InputError, match="Another omisig"):
            publish(tmp_path, NEW)
    assert visible(tmp_path) == {"a": b"1"}


@pytest.mark.parametrize("content", ["", "{}x", "3", '{"a": 1}', "[1]"])
def test_a_damaged_manifest_is_named(tmp_path, content):
    (tmp_path / ".omisig-files.json").write_text(content)
    with pytest.raises(InputError, match=r"\.omisig-files\.json"):
        publish(tmp_path, NEW)


def test_the_first_releases_folder_is_replaced_unless_it_was_changed(tmp_path):
    for name in "results.zip", "a":
        (tmp_path / name).write_bytes(b"0")
    (tmp_path / ".omisig-files.json").write_text('["a", "results.zip"]')
    written = (tmp_path / "a").stat().st_mtime
    os.utime(tmp_path / "a", (written + 60, written + 60))
    with pytest.raises(InputError, match="changed"):
        publish(tmp_path, NEW)
    os.utime(tmp_path / "a", (written, written))
    publish(tmp_path, NEW)
    assert visible(tmp_path) == NEW


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("writing")
    cohort = two_groups(effect=2, features=20)[0]
    names = ["β-alanine", "constructor", "bell\x07", "__proto__", "tab\x0b"]
    values = cohort.values.rename(columns=dict(zip(cohort.markers, names, strict=False)))
    options = write_study(folder, replace(cohort, values=values))
    assert omisig("run", *options, *QUICK, "--model", "ridge", "--out", folder / "out") == 0
    return folder


@pytest.fixture
def study(finished, tmp_path):
    """The study's folder, moved together with its inputs, to a place whose name is no UTF-8."""
    name = os.fsdecode(b"donn\xe9es") if sys.platform == "linux" else "moved"
    return shutil.copytree(finished, tmp_path / name)


def rerun(study, *options):
    return omisig("run", "--config", study / "out" / "study.toml", *options)


def test_awkward_names_get_their_report_and_open_in_excel(finished):
    assert "bell␇" in (finished / "out" / "report.html").read_text(encoding="utf-8")
    assert (finished / "out" / "markers.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert (finished / "out" / "predictions.csv").read_bytes().startswith(b"sample_id")


def test_a_study_file_finds_its_inputs_and_their_hashes_are_of_what_was_read(study, tmp_path):
    table = study / "features.csv"
    expected = hashlib.sha256(table.read_bytes()).hexdigest()
    shutil.copy(table, tmp_path / "kept.csv")

    def edit(event):
        table.write_text("changed")

    found = package.run(config=study / "out" / "study.toml", out=tmp_path / "o", progress=edit)
    assert found.summary["inputs"][0] == {"file": "features.csv", "sha256": expected}
    shutil.copy(tmp_path / "kept.csv", table)
    assert (
        omisig(
            "compare",
            "--config",
            tmp_path / "o" / "study.toml",
            "--grid.keep",
            2,
            "--out",
            tmp_path / "c",
        )
        == 0
    )


def test_an_edited_study_file_runs_in_place_and_is_kept(study):
    config = study / "out" / "study.toml"
    config.write_text(edited := "# mine\n" + config.read_text().replace("seed = 0", "seed = 3"))
    assert rerun(study, "--out", study / "out") == 0
    assert (study / "out" / "study-edited-1.toml").read_text() == edited


def test_results_outlive_a_report_that_fails(study, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(Report, "chart", lambda *_: 1 / 0)
        assert rerun(study, "--seed", 5, "--out", study / "out") == 2
    assert "results are saved" in capsys.readouterr().err
    assert json.loads((study / "out" / "summary.json").read_text())["settings"]["seed"] == 5
    assert not (study / "out" / "report.html").exists()
    assert omisig("report", study / "out") == 0


def test_predict_replaces_only_its_own_output(study):
    scoring = ["predict", study / "out" / "model.omisig", study / "features.csv", "--out"]
    for name in "samples.csv", "p.summary.json":
        shutil.copy(study / "samples.csv", study / "copy")
        (study / "copy").replace(study / name)
    os.link(study / "features.csv", study / "link.csv")
    before = visible(study)
    assert [omisig(*scoring, study / name) for name in ("samples.csv", "p.csv", "link.csv")] == [
        2
    ] * 3
    assert visible(study) == before
    assert [omisig(*scoring, study / "q.csv", "--prevalence", one) for one in (0.1, 0.2)] == [0, 0]
    assert len(pd.read_csv(study / "q.csv")) == 45


def test_the_demo_keeps_an_edited_input(tmp_path):
    write_demo_inputs(tmp_path).write_text("mine")
    with pytest.raises(InputError, match="changed"):
        write_demo_inputs(tmp_path)


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("a.csv", "a.csv"),
        ("my table.csv", '"my table.csv"'),
        (r"C:\x\t.csv", r'"C:\x\t.csv"'),
        ("a,b", '"a,b"'),
    ],
)
def test_printed_commands_suit_every_shell(word, quoted):
    assert _quoted(word) == quoted
