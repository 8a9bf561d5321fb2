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
                line.replace("curl", "curl --fail")
                for line in lines
                if not any(word in line for word in skip)
            ]
            small = "benchmark --trials 2 --seeds 2"  # the whole suite takes minutes
            commands = [["sh", "-c", line.replace("benchmark", small)] for line in lines]
        for command in commands:
            done = subprocess.run(
                command, cwd=folder, env=variables, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{page}: {command[-1]}\n{done.stderr}"
            ran += 1
    assert ran


def test_the_reference_is_current():
    assert PAGE.read_text() == reference(), "run `make docs`"


def test_the_architecture_names_every_folder():
    text = (ROOT / "docs/architecture.md").read_text()
    files = (file for top in ("core", "workers", "service") for file in (ROOT / top).rglob("*.*"))
    names = {file.parent.name for file in files} - {"__pycache__"}
    assert {name for name in names if f"{name}`" not in text} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            assert re.search(rf"^#+ {anchor.replace('-', ' ')}$", file.read_text(), re.I | re.M), (
                anchor
            )


@pytest.fixture
def folder(tmp_path):
    """With the files that the pages speak of."""
    numbers = [7 * row % 150 for row in range(150)]
    for name, lines in {
        "fruit": [
            "grams,fruit",
            *(f"{40 + 0.7 * n:.1f},{'plum' if n < 60 else 'apple'}" for n in numbers),
        ],
        "new_fruit": ["grams", "50", "170"],
        "houses": [
            "area,price",
            *(f"{n % 90 + 0.5},{n % 90 * 2100 + n * 37 % 999}" for n in numbers),
        ],
        "faults": [
            "heat,state",
            *(f"{n / 10},{'broken' if n > 138 else 'sound'}" for n in numbers),
        ],
    }.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))
    return tmp_path


def test_the_main_examples_run(folder):
    with Server(folder) as server:
        for page in ("docs/queries.md", "README.md", "docs/sweeps.md", "docs/methods.md"):
            follow(page, folder, server.url, skip=("sign_sgd",))  # test_tutorial.py runs those


@pytest.mark.long
def test_a_new_file_leads_to_a_report(tmp_path):
    follow("docs/own-methods.md", tmp_path, skip=("conjugant run", "conjugant compare"))
    report = (tmp_path / "benchmark.html").read_text()
    assert "among 11 methods on 13 problems" in report
    assert "among 6 methods on 10 problems" in report
    assert "sign_sgd" in report


@pytest.mark.long
@pytest.mark.parametrize("page", ["figures", "history", "own-data", "own-methods", "tuning"])
def test_the_guides_run_with_no_server(folder, page):
    follow(f"docs/{page}.md", folder, skip=("benchmark",))
