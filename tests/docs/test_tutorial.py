"""The tutorial and the README show what their commands really print."""

import shlex
import shutil

import pytest

from tests.docs.test_docs import ROOT, blocks
from tests.support.server import cli


@pytest.mark.long
@pytest.mark.parametrize(("page", "outputs"), [("docs/tutorial.md", 5), ("README.md", 1)])
def test_each_command_prints_what_follows_it(tmp_path, page, outputs):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    printed, seen = [], 0
    for language, text in blocks(page)[: 2 if page == "README.md" else None]:
        if language == "python":
            (tmp_path / "my_methods.py").write_text(text)
        elif language == "text":
            assert printed == text.splitlines()
            seen += 1
        elif text.startswith("conjugant "):
            for line in text.splitlines():
                done = cli(*shlex.split(line)[1:], cwd=tmp_path, COLUMNS="88")
                assert done.returncode == 0, done.stderr
                printed = [each.rstrip() for each in done.stdout.splitlines()]
    assert seen == outputs
