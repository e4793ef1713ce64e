import pytest


@pytest.fixture(scope="session")
def build_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def cache(build_cache, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(build_cache))
    return build_cache / "oplens"
