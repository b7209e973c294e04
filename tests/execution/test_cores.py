"""Helper processes, chunks of permutations, and jobs side by side."""

import os
import threading
import time

import numpy as np
import pytest
from cohorts import two_groups

import omisig
from omisig.execution.events import Watcher
from omisig.execution.helpers import Helpers
from omisig.execution.runner import Runner


@pytest.fixture
def helper():
    helpers = Helpers(1)
    deadline = time.monotonic() + 60
    while (pid := helpers.attempt(os.getpid)) is None and time.monotonic() < deadline:
        time.sleep(0.02)
    yield helpers, pid
    helpers.close()


def test_a_helper_outlasts_a_bad_task_and_its_death_loses_nothing(helper):
    helpers, pid = helper
    assert pid not in (None, os.getpid())
    assert helpers.attempt(int, "no number") is None
    assert helpers.attempt(lambda: "cannot be sent") is None
    assert helpers.attempt(print, "not an answer") is None
    assert helpers.attempt(os.getpid) == pid
    assert helpers.attempt(os._exit, 1) is None
    assert helpers.attempt(os.getpid) is None


def test_results_are_equal_for_any_number_of_workers(helper, monkeypatch):
    _, X, y = two_groups(effect=1.5, features=60)
    options = {"permutations": 45, "repeats": 1, "folds": 3}
    alone, attempt, helped = omisig.evaluate(X, y, jobs=1, **options), helper[0].attempt, []
    monkeypatch.setattr(helper[0], "attempt", lambda *a: helped.append(r := attempt(*a)) or r)
    monkeypatch.setattr("omisig.execution.runner.Helpers", lambda count: helper[0])
    monkeypatch.setattr("omisig.execution.runner._HELP_AFTER_SECONDS", -1)
    shared = omisig.evaluate(X, y, jobs=8, **options)
    assert len(helped) > 20
    assert any(helped)
    np.testing.assert_array_equal(shared.permutation.null, alone.permutation.null)
    np.testing.assert_array_equal(shared.scores, alone.scores)


def test_jobs_run_side_by_side_and_are_heard_in_turn():
    events, together = [], threading.Barrier(2, timeout=30)

    def job(name):
        return lambda runner: runner.call([together.wait], name) and name

    with Runner(2, Watcher(events.append)) as runner:
        assert runner.side_by_side([job("a"), job("b")]) == ["a", "b"]
    assert [(one.stage, one.done) for one in events] == [("a", 0), ("a", 1), ("b", 0), ("b", 1)]


def test_a_job_that_fails_stops_the_others():
    done = []

    def slow(runner):
        runner.call([lambda: done.append(time.sleep(0.01))] * 3000, "slow")

    with Runner(2) as runner, pytest.raises(ZeroDivisionError):
        runner.side_by_side([lambda runner: 1 / 0, slow])
    assert len(done) < 3000
