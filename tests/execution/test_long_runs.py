"""Clusters, interruptions and a full disk."""

import errno
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import distributed
import pytest
from cohorts import omisig, two_groups, write_study

import omisig as package
from omisig.evaluation import cross_validation, prepared
from omisig.files.writer import UNFINISHED

EFFORT = ["--folds", 4, "--repeats", 2, "--permutations", 60, "--model", "efsf"]
COMPARED = ("predictions.csv", "markers.csv", "tables/permutation_null.csv", "summary.json")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The options of a run, and its results from one process."""
    folder = tmp_path_factory.mktemp("long")
    options = [*write_study(folder, two_groups(effect=1.5)[0]), *EFFORT]
    assert omisig("run", *options, "--jobs", 1, "--out", folder / "out") == 0
    return options, folder / "out"


def contents(folder):
    return [(folder / name).read_bytes() for name in COMPARED]


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, scheduler_port=0, **options) as local:
        yield local


@pytest.mark.filterwarnings("ignore:Port 8787")
def test_a_cluster_gives_the_same_results_even_when_its_workers_are_killed(
    study, cluster, tmp_path
):
    options, expected = study
    pids, done = {worker.pid for worker in cluster.workers.values()}, []

    def progress(event):
        done.append(event)
        if len(done) == 4:  # Both, so that no copy of the data is left.
            for pid in pids:
                os.kill(pid, signal.SIGKILL)

    scheduler = cluster.scheduler_address
    package.run(
        config=expected / "study.toml", out=tmp_path, scheduler=scheduler, progress=progress
    )
    assert contents(tmp_path) == contents(expected)
    assert cluster.workers[0].pid not in pids
    assert cluster.scheduler.n_tasks > 16
    assert "scheduler" not in (tmp_path / "study.toml").read_text(encoding="utf-8")

    grid = [
        "compare",
        *options[:-4],
        "--grid.member",
        "forest",
        "--grid.member",
        "svm",
        "--optimistic",
    ]
    assert omisig(*grid, "--out", tmp_path / "here") == 0
    assert omisig(*grid, "--scheduler", scheduler, "--out", tmp_path / "there") == 0
    assert len({(tmp_path / name / "grid.csv").read_bytes() for name in ("here", "there")}) == 1


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_unreachable_scheduler_is_named(study, tmp_path, capsys):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert omisig("run", *study[0], "--scheduler", address, "--out", tmp_path) == 2
    assert f"No dask scheduler answers at {address}" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:Port 8787")
def test_a_scheduler_without_omisig_is_named(study, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("omisig.execution.cluster._VERSION", "not_installed:__version__")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=0, **options) as empty:
        address = empty.scheduler_address
        assert omisig("run", *study[0], "--scheduler", address, "--out", tmp_path) == 2
    assert "The scheduler has no omisig" in capsys.readouterr().err


# Of a whole run on two cores: 8 each for the headline, its two rounds of permutations, the
# panel and three points of the learning curve.
FITS = 6 * 8


def count_fits(monkeypatch):
    fits = []
    monkeypatch.setattr("omisig.execution.runner.cpu_count", lambda: 2)
    for module, name in (cross_validation, "fit_in_fold"), (prepared, "_root"):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, real=real: fits.append(1) or real(*a))
    return fits


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_resumes(study, tmp_path, monkeypatch, how, status):
    options, expected = study
    out = tmp_path / "out"
    command = [
        sys.executable,
        "-m",
        "omisig",
        "run",
        *map(str, options),
        "--jobs",
        "1",
        "--out",
        out,
    ]
    # A shell starts background jobs with SIGINT ignored, and children inherit that.
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=restore) as process:
        while len(list(out.glob(f"{UNFINISHED}/*"))) < 9 and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(how)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == status
    assert not (out / "summary.json").exists()
    shutil.copytree(out, tmp_path / "changed")

    fits = count_fits(monkeypatch)
    assert omisig("run", *options, "--out", out) == 0
    assert len(fits) <= FITS - 8
    assert contents(out) == contents(expected)
    assert [path.name for path in out.glob(".*")] == [".omisig-files.json"]
    fits.clear()
    assert omisig("run", *options, "--keep", 3, "--out", tmp_path / "changed") == 0
    assert len(fits) == FITS


def test_changed_values_do_not_reuse_work(study, tmp_path, monkeypatch):
    cohort = two_groups(effect=1.5)[0]
    options = [*write_study(tmp_path, cohort), *EFFORT, "--out", tmp_path / "out"]
    with monkeypatch.context() as patch:
        patch.setattr(
            "omisig.analysis.run.find_signature", lambda *_: signal.default_int_handler(0, None)
        )
        with pytest.raises(KeyboardInterrupt):
            omisig("run", *options)
    cohort.values.iloc[0, 0] *= 1.001
    write_study(tmp_path, cohort)
    fits = count_fits(monkeypatch)
    assert omisig("run", *options) == 0
    assert len(fits) == FITS


def test_a_full_disk_leaves_earlier_results_whole(study, tmp_path, monkeypatch, capsys):
    options, expected = study
    shutil.copytree(expected, tmp_path / "out")

    def full(path, content):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))

    monkeypatch.setattr(Path, "write_bytes", full)
    assert omisig("run", *options, "--seed", 1, "--out", tmp_path / "out") == 2
    assert "No space left" in capsys.readouterr().err
    assert contents(tmp_path / "out") == contents(expected)


def test_kernels_work_where_nothing_is_writable(tmp_path):
    script = (
        "import numpy; from omisig.core.auc import roc_auc as f; "
        "print(f(numpy.arange(4) > 1, numpy.arange(4)))"
    )
    # This locator only takes sources inside a zip file, so it finds no place for a cache.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "ZipCacheLocator"}
    run = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert run.stdout == "1.0\n"


def test_a_cancelled_run_resumes(study, tmp_path, monkeypatch):
    stop, expected = threading.Event(), study[1]
    options = {"config": expected / "study.toml", "out": tmp_path}
    with pytest.raises(package.Cancelled):
        package.run(**options, stop=stop, progress=lambda event: event.done == 3 and stop.set())
    assert not (tmp_path / "summary.json").exists()
    fits = count_fits(monkeypatch)
    package.run(**options)
    assert len(fits) == FITS - 3
    assert contents(tmp_path) == contents(expected)


def test_another_program_can_follow_every_stage_to_its_end(study, tmp_path, capsys):
    assert omisig("run", *study[0], "--events", "--out", tmp_path) == 0
    lines = capsys.readouterr().out.splitlines()
    latest = {one["stage"]: one for one in (json.loads(line) for line in lines if line[:1] == "{")}
    assert {"Cross-validation", "Permutation test"} <= set(latest)
    assert all(one["done"] == one["total"] for one in latest.values())
