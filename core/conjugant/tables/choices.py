"""Reading options applied to one file's columns, with those that a data set remembers."""

from collections.abc import Mapping
from typing import Any

from conjugant.errors import InvalidInput
from conjugant.tables.grid import Grid, find, match_name, shown
from conjugant.tables.options import ROLE_OPTIONS, ReadOptions


def by_name(grid: Grid, given: ReadOptions, earlier: Mapping[str, Any]) -> dict[str, Any]:
    """The options that name columns, by their exact names. What is given overrules `earlier`."""
    lists = {option: grid.listed(getattr(given, option), option) for option in ROLE_OPTIONS}
    mentioned = set().union(*lists.values())
    target = find(given.target, grid.names, "column", "target") if given.target else None
    before = match_name(earlier["target"], grid.names) if "target" in earlier else None
    if target is None and "target" in earlier and before not in lists["ignore"]:
        target = find(earlier["target"], grid.names, "column", "target")
    task = given.task
    if not task and (not given.target or before in (None, target)) and target not in mentioned:
        task = earlier.get("task")

    for option in ROLE_OPTIONS:
        for name in () if getattr(given, option) else earlier.get(option, ()):
            index = match_name(name, grid.names)
            if index is None:
                grid.notes.append(f"Column {shown(name)}, which {option} listed before, is gone.")
            elif index not in mentioned and not (
                index == target and (given.task or option == "ignore")
            ):
                lists[option].add(index)
    named = {option: [grid.names[at] for at in sorted(lists[option])] for option in ROLE_OPTIONS}
    return named | {"target": None if target is None else grid.names[target], "task": task}


class Choices:
    """The columns of each option, as indices. What the file declares fills in what is not said."""

    def __init__(self, grid: Grid, options: ReadOptions) -> None:
        self.ignore, self.keep, self.categorical, self.numeric = (
            grid.listed(getattr(options, option), option) for option in ROLE_OPTIONS
        )
        self.wanted = [index for index in range(len(grid.columns)) if index not in self.ignore]
        if len(self.wanted) < 2:
            count = "one" if self.wanted else "no"
            message = f"a table needs inputs and a target, but there is {count} column"
            raise InvalidInput(message, "ignore" if self.ignore else "delimiter")
        if options.target:
            self.target = find(options.target, grid.names, "column", "target")
        else:
            self.target = max(
                self.wanted, key=lambda at: (at in grid.targets, at not in grid.aside, at)
            )
        used = self.keep | self.categorical | self.numeric
        for option, clash in (
            ("ignore", self.ignore & (used | {self.target})),
            ("numeric", self.numeric & self.categorical),
        ):
            if clash:
                name = shown(grid.names[min(clash)])
                raise InvalidInput(f"column {name} is given another role too; choose one", option)
        self.used = used  # Inputs by the user's word, whatever they look like.

        self.task = options.task
        for option, task in (("numeric", "regression"), ("categorical", "classification")):
            if self.target in getattr(self, option):
                if self.task not in (None, task):
                    name = shown(grid.names[self.target])
                    message = f"column {name} is listed as {option}, which means {task}; choose one"
                    raise InvalidInput(message, "task")
                self.task = "regression" if option == "numeric" else "classification"
        self.categorical |= grid.categorical - self.numeric - {self.target}
        if self.target in grid.categorical and not self.task:
            self.task = "classification"
