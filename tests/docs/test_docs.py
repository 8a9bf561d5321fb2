"""The docs' examples run as they are written, and their tables and links match the code."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from docs.make_reference import PAGE, reference
from tests.support.server import Server, environment

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def follow(page, folder, url="", skip=()):
    """Run a page's Python, and its `conjugant` and `curl` lines. Its YAML is `sweep.yaml`."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables, ran = environment(PATH=path, CONJUGANT_URL=url), 0
    for language, text in blocks(page):
        text, commands = text.replace("http://127.0.0.1:8000", url), []
        if language == "yaml":
            (folder / "sweep.yaml").write_text(text)
            commands = [["conjugant", "run", "sweep.yaml", "--dry-run"]]
        elif language == "python" and "class " in text:
            (folder / "my_methods.py").write_text(text)
        elif language == "python":
            commands = [[sys.executable, "-c", text]]
        elif language == "sh":
            lines = re.findall(r"^(?:conjugant|curl) .*", text.replace("\\\n", ""), re.MULTILINE)
            lines = [
                line.replace("curl", "curl --fail") for line in lines if line.split()[1] not in skip
            ]
            commands = [["sh", "-c", line] for line in lines]
        for command in commands:
            done = subprocess.run(
                command, cwd=folder, env=variables, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{page}: {command[-1]}\n{done.stderr}"
            ran += 1
    assert ran


def test_the_reference_is_current():
    assert PAGE.read_text() == reference(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            assert re.search(rf"^#+ {anchor.replace('-', ' ')}$", file.read_text(), re.I | re.M), (
                anchor
            )


def test_the_main_examples_run(tmp_path):
    with Server(tmp_path) as server:
        for page in ("docs/queries.md", "README.md", "docs/sweeps.md", "docs/methods.md"):
            follow(page, tmp_path, server.url, skip=("serve", "replicate"))


@pytest.mark.long
def test_the_guides_run_with_no_server(tmp_path):
    rows = [
        f"{40 + 7 * row % 150},{'plum' if 7 * row % 150 < 60 else 'apple'}" for row in range(80)
    ]
    (tmp_path / "fruit.csv").write_text("\n".join(["grams,fruit", *rows]))
    (tmp_path / "new_fruit.csv").write_text("grams\n50\n170\n")
    follow("docs/own-data.md", tmp_path)
    follow("docs/own-methods.md", tmp_path)
    follow("docs/tuning.md", tmp_path)
