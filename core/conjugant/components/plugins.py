"""Users' own components, from files and from installed packages' entry points."""

import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from conjugant.components.base import Component
from conjugant.components.catalog import RESERVED
from conjugant.components.sources import LOADED, SourceFile, of_file, of_package, version_of
from conjugant.errors import InvalidInput

ENTRY_POINT_GROUP = "conjugant.plugins"


def load_plugins(files: Iterable[Path] = ()) -> list[type[Component]]:
    """The installed components and those in `files`, each with a version that hashes its source."""
    found = [*_installed(), *(each for file in files for each in _from_file(file))]
    taken: dict[tuple[str, str], type[Component]] = {}
    for component in found:
        other = taken.setdefault((component.family, component.name), component)
        is_twin = other.version != component.version or other.__name__ != component.__name__
        if is_twin or component.name in RESERVED[component.family]:
            message = f"there is already a {component.family} named {component.name!r}; rename it"
            raise InvalidInput(message, "plugin")
    return found


@cache
def _installed() -> tuple[type[Component], ...]:
    found: list[type[Component]] = []
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            loaded = entry.load()
        except Exception as error:
            raise InvalidInput(f"{entry.value} failed to load: {error!r}", "plugin") from error
        package = sys.modules[entry.module.partition(".")[0]]
        version = _noted(of_package(package))
        items = vars(loaded).values() if isinstance(loaded, ModuleType) else [loaded]
        found += _components(items, package.__name__, version)
    return tuple(found)


def _from_file(file: Path) -> list[type[Component]]:
    try:
        # Compiled from the very bytes that are hashed, never from cached bytecode.
        version = _noted(files := of_file(file))
        module = ModuleType(f"conjugant_plugin_{version}")
        module.__file__, sys.modules[module.__name__] = str(file), module
        exec(compile(files[0].content, file, "exec"), vars(module))
    except Exception as error:
        raise InvalidInput(f"{file} failed to load: {error!r}", "plugin") from error
    if found := list(_components(vars(module).values(), module.__name__, version)):
        return found
    raise InvalidInput(f"{file} defines no Optimizer, Loss or Dataset with a `name`", "plugin")


def _noted(files: list[SourceFile]) -> str:
    """Their version, under which the service can now store them."""
    version = version_of(files)
    LOADED[version] = files
    return version


def _components(items: Iterable[object], package: str, version: str) -> Iterator[type[Component]]:
    for item in list(items):
        if not (isinstance(item, type) and issubclass(item, Component) and "name" in vars(item)):
            continue
        if item.__module__.partition(".")[0] != package:
            continue
        if inspect.isabstract(item):
            lacking = ", ".join(sorted(getattr(item, "__abstractmethods__", ())))
            raise InvalidInput(f"{item.__name__} must define {lacking}", "plugin")
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,62}", str(item.name)):
            message = f"the name {item.name!r} should be lower-case letters, digits and _"
            raise InvalidInput(message, "plugin")
        item.version = version
        yield item
