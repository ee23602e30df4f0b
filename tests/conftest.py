import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from goodie import allocator
from goodie.methods.quilt import experts, regression

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)
allocator.collect_rarely()

# Taken out of the environment, so that only the tests that ask for real graphs get them.
_DATA = os.environ.pop("GOODIE_DATA", None) or os.environ.get("GOODIE_TEST_DATA")
if _DATA:
    os.environ["GOODIE_TEST_DATA"] = _DATA = str(Path(_DATA).resolve())

SLOWEST = ["workflow", "docs", "slurm", "installed", "places", "release", "extending", "golden"]


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    """The slow files go first, so that the workers end together."""
    ranks = {f"test_{name}": rank for rank, name in enumerate(SLOWEST)}
    ranks["test_benchmarks"] = 100  # its fork server has nothing imported, and a worker has one
    for item in items:
        if item.path.stem.removeprefix("test_") in (*SLOWEST, "browser", "benchmarks"):
            item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: ranks.get(item.path.stem, len(ranks)))


@pytest.fixture(scope="session")
def data():
    if not _DATA:
        pytest.skip("GOODIE_DATA is not set, so there are no real graphs")
    return Path(_DATA)


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch, tmp_path_factory):
    """A download fails, at a closed port on loopback, and leaves the user's cache alone."""
    monkeypatch.setenv("GOODIE_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:9")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def few_trees(monkeypatch):
    """A quarter of quilt's trees, for tests of what is around them. They take most of a fit."""

    def forest(kind):
        return lambda trees, **more: kind(trees // 4, **more)

    def boosting(kind):
        return lambda max_iter, learning_rate, **more: kind(
            max_iter=max_iter // 4, learning_rate=4 * learning_rate, **more
        )

    for module, task in ((experts, "Classifier"), (regression, "Regressor")):
        for name, fewer in (("ExtraTrees", forest), ("HistGradientBoosting", boosting)):
            monkeypatch.setattr(module, name + task, fewer(getattr(module, name + task)))


@pytest.fixture
def float64():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.fixture(params=[torch.float64, torch.float32], ids=["float64", "float32"])
def precision(request):
    """float64 shows the maths to many digits. Only float32 takes the kernels that ship."""
    torch.set_default_dtype(request.param)
    yield request.param
    torch.set_default_dtype(torch.float32)
