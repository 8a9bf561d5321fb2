"""Writes reference.md from the code's own declarations: `make docs`."""

import tempfile
from contextlib import closing
from pathlib import Path

import typer

from conjugant.datasets.uploaded import uploaded
from conjugant.results.records import RunDetail
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.settings import SETTINGS
from conjugant_service.api.app import create_app, open_context
from conjugant_service.cli import app
from conjugant_service.settings import Settings
from docs.python_api import python_api

PAGE = Path(__file__).with_name("reference.md")
CONTENTS = ("Spec", "Components", "A run", "Routes", "Variables", "Python", "Commands")
BOUNDS = {"exclusiveMinimum": ">", "minimum": "≥", "exclusiveMaximum": "<", "maximum": "≤"}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(str(c).replace("|", "\\|") for c in line) + " |" for line in lines
    )


def code(value):
    return (
        ""
        if value in (None, [])
        else f"`{str(value).lower() if isinstance(value, bool) else value}`"
    )


def parameters(declared):
    rows = []
    for name, parameter in declared.items():
        schema = parameter.schema()
        bounds = [
            f"{sign} {schema[key]:,}"
            for key, sign in BOUNDS.items()
            if schema.get(key, 2**62) < 2**62
        ]
        values = ", ".join(map(code, parameter.choices) if parameter.choices else bounds)
        usual = "".join(
            f" Usual range: {s} {a:g} to {b:g}." for s, (a, b) in (parameter.usual or {}).items()
        )
        rows.append([code(name), code(parameter.default), values, parameter.about + usual])
    return table(["Name", "Default", "Values", "Meaning"], rows)


def components():
    for component in BUILT_IN.extended([uploaded("NAME", "", {})]).components():
        yield f"### {component.family}: `{component.name}`\n\n{component.about()}"
        if component.parameters():
            yield parameters(component.parameters())


def commands(command, words):
    context = typer.Context(
        command, info_name=" ".join(words), terminal_width=96, max_content_width=96
    )
    if len(words) > 1:
        yield f"### `{' '.join(words)}`\n\n```text\n{command.get_help(context)}\n```"
    for name, each in getattr(command, "commands", {}).items():
        yield from commands(each, [*words, name])


def routes():
    with tempfile.TemporaryDirectory() as folder:
        context = open_context(Settings(database=f"sqlite:///{folder}/empty.db"))
        with closing(context.database):
            paths = create_app(context).openapi()["paths"]
    rows = [
        [
            code(f"{method.upper()} {path}"),
            ", ".join(code(p["name"]) for p in route.get("parameters", []) if p["in"] != "path"),
            route.get("description", "").partition("Every other query")[0].strip(),
        ]
        for path, methods in paths.items()
        for method, route in methods.items()
    ]
    return table(["Route", "Options", "Note"], rows)


def reference():
    fields = [
        [code(name), field.description or ""] for name, field in RunDetail.model_fields.items()
    ]
    variables = [
        [
            code(f"CONJUGANT_{name.upper()}"),
            code(getattr(f.default, "get_secret_value", lambda f=f: f.default)()),
            f.description,
        ]
        for name, f in Settings.model_fields.items()
    ]
    variables += [
        [code("CONJUGANT_URL"), "", "A server for the client and the command line to use."],
        [code("CONJUGANT_CACHE"), code("~/.cache/conjugant"), "Where compiled kernels are kept."],
    ]
    parts = [
        "# Reference\n\n`make docs` writes this page from the code.",
        " · ".join(f"[{title}](#{title.lower().replace(' ', '-')})" for title in CONTENTS),
        "## Spec",
        "A setting with no default here takes the data set's. [Sweeps](sweeps.md) has the rest.",
        parameters(SETTINGS),
        "## Components",
        *components(),
        "## A run",
        table(["Field", "Note"], fields),
        "## Routes",
        "Those for runs, statistics and exports also take [filters](queries.md#filters).",
        routes(),
        "## Variables\n\nFlags override them.",
        table(["Variable", "Default", "Meaning"], variables),
        "## Python",
        *python_api(),
        "## Commands",
        *commands(typer.main.get_command(app), ["conjugant"]),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
