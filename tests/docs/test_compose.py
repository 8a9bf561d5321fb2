"""What can be checked of Compose's set-up without its program."""

import re
import subprocess
from pathlib import Path

from ruamel.yaml import YAML

from tests.support.programs import require

ROOT = Path(__file__).parents[2]


def test_one_image_is_built_for_all_roles_and_is_never_pulled():
    services = YAML(typ="safe").load(ROOT / "docker-compose.yml")["services"]
    roles = [each for name, each in services.items() if name != "postgres"]
    assert sum("build" in each for each in roles) == 1
    assert {(each["image"], each["pull_policy"]) for each in roles} == {
        ("conjugant:local", "never")
    }


def test_making_the_secrets_again_changes_none(tmp_path):
    require("openssl")
    manual = (ROOT / "docs" / "deployment.md").read_text()
    commands = re.search(r"## Docker Compose\s+```sh\n(.*?)docker compose", manual, re.DOTALL)[1]
    (file := tmp_path / ".env").write_text("WORKER_CPUS=2")
    contents = []
    for _ in range(2):
        subprocess.run(["sh", "-ec", commands], cwd=tmp_path, check=True)
        contents.append(file.read_text())
    assert contents[0] == contents[1]
    assert [len(line.partition("=")[2]) for line in contents[0].split()] == [1, 48, 48, 48]
    assert file.stat().st_mode & 0o077 == 0
