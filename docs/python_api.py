"""The public names of the Python API, and their docstrings as Markdown."""

import inspect
import re
import textwrap

import conjugant
from conjugant import baldi_hornik, testing
from conjugant.client import files, history, provenance, queries

ABOUT = """\
All names are in `conjugant`. The tests run every example, with `np` for NumPy and these at hand:

| Name | Is |
|---|---|
| `client` | a `Client` |
| `sweep`, `run` | SCG and Quickprop at dimensions 4 and 5 on 5 seeds, and the first run |
| `own_run` | a run of the plug-in `sign_sgd` on the table `fruit`, the 60 rows of `fruit.csv` |
| `result`, `model` | what the example of `train` gives |
| `optimizer`, `loss`, `dataset` | SCG, least squares and `bit_clusters` |
| `objective`, `here`, `fit` | those of a block of 3 runs of a 4-4-2 network on 160 patterns |"""


def _named(module, names, prefix=""):
    return {prefix + name: getattr(module, name) for name in names.split()}


SECTIONS = {
    "The client": _named(conjugant, "Client Sweep Run")
    | _named(queries, "Queries Comparison Ranking")
    | _named(files, "Files")
    | _named(history, "History Import")
    | _named(provenance, "Source"),
    "Training without the service": _named(conjugant, "train Result Model"),
    "Your own optimizer": _named(conjugant, "Optimizer Point Objective"),
    "Your own loss or data set": _named(conjugant, "Loss Fit Dataset Shape Data Split"),
    "Parameters and arithmetic": _named(
        conjugant, "real integer flag choice dot total exp log matmul"
    ),
    "Checks": _named(testing, "check_optimizer check_loss check_dataset", "testing."),
    "Closed forms": {
        f"baldi_hornik.{name}": item
        for name, item in vars(baldi_hornik).items()
        if inspect.isfunction(item) and item.__module__ == baldi_hornik.__name__ and name[0] != "_"
    },
    "Errors": _named(
        conjugant, "ConjugantError InvalidInput NotFound Conflict Unauthorized Unavailable"
    ),
}


def with_members(named):
    """Each name, and after a class its own public methods and properties."""
    for name, item in named.items():
        yield name, item
        for key in vars(item) if inspect.isclass(item) else ():
            member = getattr(item, key, None)
            is_own = inspect.isroutine(member) or isinstance(member, property)
            if is_own and key[0] != "_" and ":meta private:" not in (member.__doc__ or ""):
                yield f"{name}.{key}", member


def parameters(item):
    """Those that a caller passes. Of a class, those that its docstring lists."""
    if isinstance(item, property):
        return []
    is_class = inspect.isclass(item)
    if is_class and "Args:" not in item.__doc__:
        return []
    found = [p for p in inspect.signature(item).parameters.values() if p.name != "self"]
    return [p for p in found if not is_class or f"{p.name}:" in item.__doc__]


def _entry(name, item):
    bare = [each.replace(annotation=each.empty) for each in parameters(item)]
    parts = [f"#### `{name}`"]
    if bare:
        call = textwrap.fill(f"{name}{inspect.Signature(bare)}", 96, subsequent_indent="    ")
        parts.append(f"```text\n{call}\n```")
    sections = re.split(r"^(Args|Attributes|Example):\n", inspect.getdoc(item), flags=re.MULTILINE)
    parts.append(sections[0].strip())
    for title, text in zip(sections[1::2], sections[2::2], strict=True):
        text = textwrap.dedent(text).strip()
        if title == "Example":
            parts.append(f"```pycon\n{text}\n```")
        else:
            parts.append(re.sub(r"^(\S+):", r"- `\1`:", text, flags=re.MULTILINE))
    return "\n\n".join(parts)


def python_api():
    yield ABOUT
    for title, named in SECTIONS.items():
        yield f"### {title}"
        yield from (_entry(name, item) for name, item in with_members(named))
