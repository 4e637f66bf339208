"""Runs the manual's Lua and Python examples: a page's in order, in a folder of its own."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"(?<!<!-- fragment -->\n)^```(lua|python)\n(.*?)^```", re.S | re.M)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page_name(page):
    return page.stem


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=page_name
)
def test_the_examples_run(page, th, tmp_path):
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "lua":
            result = th("-e", code, cwd=tmp_path)
        else:
            command = [sys.executable, "-c", code]
            result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, code + result.stderr


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[\w-]+)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
