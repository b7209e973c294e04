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
def one_blas_thread():
    """The tests run in parallel already."""
    with threadpool_limits(1):
        yield
