import pytest


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """An empty tree of rocks, in a folder whose name needs quoting, and a home to go with it."""
    root = tmp_path / "my rocks é"
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("LUATORCH_ROCKS", str(root))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return root
