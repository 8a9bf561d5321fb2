"""Commands for data sets and the catalog."""

import inspect
import re
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from conjugant.tables.options import ReadOptions
from conjugant.text import is_mark
from conjugant_service.cli.app import Command, Database, Format, Url, app, client_command
from conjugant_service.cli.output import note, remark, show_data, show_rows

if TYPE_CHECKING:
    from conjugant import Client

datasets = typer.Typer(help="Add, list, show and delete your own data.", rich_markup_mode=None)
app.add_typer(datasets, name="datasets")

DataFile = Annotated[
    Path,
    Argument(exists=True, dir_okay=False, help="Delimited text, .xlsx, Parquet, ARFF or LIBSVM."),
]


def with_read_options(function: Command) -> Command:
    """Turn the function's `**options` into a flag for each way to read a file."""
    *own, _ = inspect.signature(function).parameters.values()
    for name, field in ReadOptions.model_fields.items():
        flag = Option(help=field.description)
        annotation = Annotated[field.annotation | None, flag]  # type: ignore[name-defined]
        own.append(
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
        )
    function.__dict__["__signature__"] = inspect.Signature(own)
    return function


@datasets.callback(invoke_without_command=True)
def _by_default(
    context: typer.Context, url: Url = None, database: Database = None, format: Format = "table"
) -> None:
    if context.invoked_subcommand is None:
        from conjugant import Client

        with Client(url, database=database) as client:
            list_datasets(client, format)
    elif url or database:
        raise typer.BadParameter(f"put the options after `{context.invoked_subcommand}`")


@client_command("add", group=datasets)
@with_read_options
def add(
    client: "Client",
    file: DataFile,
    name: Annotated[str | None, Option(help="By default, from the file's name.")] = None,
    forget: Annotated[
        list[str] | None, Option(help="Options of the data set that is replaced to drop, or all.")
    ] = None,
    format: Format = "table",
    **options: Any,
) -> None:
    """Store a table for sweeps to train on, and show what was understood."""
    _show(client.add_dataset(name or _name_for(file), file, forget=forget, **options), format)


def _name_for(file: Path) -> str:
    stem = Path(re.sub(r"\.(gz|bz2|xz)$", "", unicodedata.normalize("NFC", file.name))).stem
    marks = "".join(filter(is_mark, stem))
    return re.sub(r"^(?=[\d.-])", "data_", re.sub(rf"[^\w{marks}.-]+", "_", stem))


def _show(dataset: dict[str, Any], format: str) -> None:
    if format != "table":
        show_data(format, dataset, dataset["columns"])
        return
    counts = ", ".join(f"{label} ({count:,})" for label, count in dataset["class_counts"].items())
    note(f"{dataset['name']}: {dataset['rows']:,} rows, {dataset['inputs']:,} network inputs")
    if counts:
        note(f"{len(dataset['classes'])} classes in {dataset['target']}: {counts}")
    else:
        note(f"a regression on {dataset['target']}")
    shown = ("position", "name", "role", "missing", "reason")
    show_rows([{key: column[key] for key in shown} for column in dataset["columns"]], "")
    if options := dataset["options"]:
        note(f"Read with {', '.join(f'{key}={value!r}' for key, value in options.items())}.")
    for text in dataset["notes"]:
        note(text)


@client_command("list", group=datasets)
def list_datasets(client: "Client", format: Format = "table") -> None:
    """List the stored tables."""
    found = client.datasets()
    shown = ("name", "rows", "inputs", "target", "task")
    rows = [
        {key: each[key] for key in shown} | {"classes": len(each["classes"]) or None}
        for each in found
    ]
    if format == "table":
        show_rows(rows, "no data sets; `conjugant datasets add FILE` stores one")
    else:
        show_data(format, found, rows)


@client_command("show", group=datasets)
def show(client: "Client", name: str, format: Format = "table") -> None:
    """Show how a stored table was understood."""
    _show(client.dataset(name), format)


@client_command("delete", group=datasets)
def delete(client: "Client", name: str) -> None:
    """Delete a table. Finished runs keep their figures, curves and weights."""
    client.delete_dataset(client.dataset(name)["name"])
    remark(f"deleted {name}")


@client_command("catalog", trains=True)
def catalog(client: "Client", format: Format = "table") -> None:
    """List data sets, optimizers and losses, with their parameters."""
    found = client.catalog()
    rows = [
        {"kind": kind, "name": each["name"]}
        | {"parameters": " ".join(f"{k}={p['default']}" for k, p in each["parameters"].items())}
        for kind, components in found.items()
        if kind != "settings"
        for each in components
    ]
    if format == "table":
        show_rows(rows, "")
    else:
        show_data(format, found, rows)
