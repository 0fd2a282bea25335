import pqsign
import pytest


@pytest.fixture(scope="session")
def key():
    return pqsign.PrivateKey.generate("ml-dsa-44")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A new working directory, with two files in dist."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dist").mkdir()
    for name in ("app", "lib"):
        (tmp_path / "dist" / name).write_text(name)
    return tmp_path
