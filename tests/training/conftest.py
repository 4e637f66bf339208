import pytest


@pytest.fixture(scope="session")
def pytorch():
    return pytest.importorskip("torch")
