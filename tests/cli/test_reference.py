from pathlib import Path

import pytest

from luatorch._help import reference

FOLDER = Path(__file__).parents[2] / "docs" / "reference"


@pytest.mark.parametrize("package", reference.PACKAGES)
def test_the_reference_is_current(package):
    is_current = (FOLDER / f"{package}.md").read_text("utf-8") == reference.page(package)
    assert is_current, "run: python -m luatorch._help.reference docs/reference"


@pytest.mark.parametrize("package", reference.PACKAGES)
def test_everything_has_a_description(lua, package):
    topics = [topic for kind in reference.lua_topics(lua, package).values() for topic in kind]
    assert len(topics) > 10
    assert [topic.name for topic in topics if not topic.description] == []
