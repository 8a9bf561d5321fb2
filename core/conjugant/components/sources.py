"""The files that a plug-in is made of, whose hash is its version. Nothing here runs them."""

import ast
import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

VERSION = "[0-9a-f]{12}"
_UNSAFE = r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\\:]|(?<![^/])[./]"


class SourceFile(NamedTuple):
    path: str  # from the plug-in's folder
    content: bytes


# By version, the sources of the plug-ins that this process has loaded.
LOADED: dict[str, list[SourceFile]] = {}


def version_of(files: Iterable[SourceFile]) -> str:
    return hashlib.sha256(b"".join(file.content for file in files)).hexdigest()[:12]


def safe_path(path: str) -> str:
    """A Python file's path that stays within any folder, on any system, and is not hidden."""
    return re.sub(_UNSAFE, "_", path if path.endswith(".py") else f"{path}.py")


def of_package(package: ModuleType) -> list[SourceFile]:
    """A component may call anything in its package, so all of it counts."""
    folders = list(map(Path, getattr(package, "__path__", [])))
    found = sorted((file, folder.parent) for folder in folders for file in folder.rglob("*.py"))
    alone = Path(package.__file__ or "")
    return [_read(file, folder) for file, folder in found or [(alone, alone.parent)]]


def of_file(file: Path) -> list[SourceFile]:
    """The file, and then the modules beside it that it imports, directly or through each other."""
    folder = file.parent
    found = {file: _read(file, folder)}
    unread = [file]
    while unread:
        for name in _imported(found[unread.pop()].content):
            is_package = (folder / name / "__init__.py").is_file()
            for other in (folder / name).rglob("*.py") if is_package else [folder / f"{name}.py"]:
                if other not in found and other.is_file():
                    found[other] = _read(other, folder)
                    unread.append(other)
    return [found.pop(file), *sorted(found.values())]


def _read(file: Path, folder: Path) -> SourceFile:
    return SourceFile(safe_path(file.relative_to(folder).as_posix()), file.read_bytes())


def _imported(code: bytes) -> Iterator[str]:
    """The top-level names, but for Conjugant and the standard library."""
    names: list[str] = []
    with suppress(SyntaxError, ValueError):  # loading it says what is wrong
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    yield from {name.partition(".")[0] for name in names} - {"conjugant", *sys.stdlib_module_names}
