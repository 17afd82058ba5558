"""The examples in the docstrings and in the manual run, and print what they say."""

import doctest
import importlib
import pkgutil
import re
import runpy
from pathlib import Path

import pytest

import kdefast

ROOT = Path(__file__).parent.parent
PAGES = [
    page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if ">>>" in page.read_text()
]


def test_docstring_examples():
    modules = pkgutil.walk_packages(kdefast.__path__, "kdefast.")
    results = [doctest.testmod(importlib.import_module(module.name)) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_manual_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner().run(examples).failed == 0


def test_the_gallery_shows_the_code_that_draws_it():
    script = "".join((ROOT / "examples/gallery.py").read_text().split())
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/gallery.md").read_text(), re.DOTALL)
    assert len(blocks) > 1
    assert [block for block in blocks[1:] if "".join(block.split()) not in script] == []


def test_the_reference_is_current():
    """If not: python docs/make_reference.py > docs/reference.md"""
    page = runpy.run_path(str(ROOT / "docs/make_reference.py"))["page"]
    assert (ROOT / "docs/reference.md").read_text() == page()


def test_links_lead_to_files_and_headings():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for name, heading in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            if heading:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert heading in anchors, f"{page.name} links to {name}#{heading}"
