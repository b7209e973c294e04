import os
import shutil
from pathlib import Path

import pytest
import scipy.linalg  # noqa: F401  (loads BLAS, so that its threads can be limited)
from threadpoolctl import threadpool_limits

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real cohorts in ../shared are absent")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMISIG_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def one_core():
    """The tests run in parallel already. Those of several cores say how many."""
    with threadpool_limits(1), pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        yield


@pytest.fixture(scope="session", autouse=True)
def no_helpers():
    """What a test patches does not reach another process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("omisig.execution.runner._HELP_AFTER_SECONDS", float("inf"))
        yield


@pytest.fixture(scope="module", autouse=True)
def figures_where_wanted(request):
    """Drawing the figures' files takes most of a small run, so a module asks for it by a mark."""
    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("draws"):
            patch.setattr("omisig.report.report.as_figures", lambda spec: {})
        yield


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    quiet = ["background-networking", "component-update", "sync", "quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=[f"--disable-{one}" for one in quiet]
        )


@pytest.fixture
def tab(browser):
    """A page on which no script may fail."""
    context, problems = browser.new_context(), []
    page = context.new_page()
    page.on("pageerror", problems.append)
    page.on(
        "console",
        lambda one: (
            one.type == "error" and "status of 4" not in one.text and problems.append(one.text)
        ),
    )
    yield page
    context.close()
    assert not problems
