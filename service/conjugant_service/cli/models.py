"""Commands on one trained run."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from conjugant.errors import InvalidInput, reason
from conjugant.tables.options import ReadOptions
from conjugant_service.cli.app import Database, Exit, Format, Url, app, client_command
from conjugant_service.cli.data import DataFile, with_read_options
from conjugant_service.cli.output import note, printable, remark, show_data, show_rows

if TYPE_CHECKING:
    from conjugant import Client, Model

RunId = Annotated[int, Argument(metavar="RUN", help="Its number.")]


@client_command("replay", trains=True)
def replay(client: "Client", run_id: RunId, format: Format = "table") -> None:
    """Train a run again, and say whether it matches bit for bit."""
    run = client.run(run_id)
    again = run.replay()
    if format != "table":
        show_data(format, again.model_dump(), [again.model_dump(exclude={"platform"})])
    elif again.matches:
        note(f"run {run_id} matches: {run.epochs} epochs, the same to the last bit")
    else:
        verdict = "does not match" if again.status == "finished" else "could not be replayed"
        note(f"run {run_id} {verdict}: {again.message}")
        for name, value in (again.platform or {}).items():
            if run.platform.get(name) != value:
                note(f"{name} was {run.platform.get(name)}, and is now {value}")
    if not again.matches:
        raise typer.Exit(Exit.FAILED_RUNS)


@client_command("weights", trains=True)
def weights(
    client: "Client",
    run_id: RunId,
    output: Annotated[Path | None, Option("--output", "-o", help="By default run-N.npz.")] = None,
) -> None:
    """Save a run's trained network as .npz."""
    client.run(run_id).model().save(output := output or Path(f"run-{run_id}.npz"))
    remark(f"wrote {output}")


@client_command("predictions", trains=True)
def predictions(
    client: "Client",
    run_id: RunId,
    split: Annotated[
        Literal["train", "validation", "test"] | None, Option(help="By default all.")
    ] = None,
    format: Literal["csv", "json"] = "csv",
) -> None:
    """A run's own rows, each with its split, target, prediction and probabilities."""
    rows: list[Any] = client.run(run_id).predictions(split).to_dict("records")
    show_data(format, rows, rows)


@app.command("predict")
@with_read_options
def predict(
    source: Annotated[
        str, Argument(metavar="MODEL", help="An .npz file from `weights`, or a run's number.")
    ],
    file: DataFile,
    probabilities: Annotated[bool, Option("--probabilities", help="Of each class.")] = False,
    format: Format = "table",
    url: Url = None,
    database: Database = None,
    **options: Any,
) -> None:
    """Predict for a file's rows with a network that was trained on a table."""
    from pydantic import ValidationError

    try:
        reading = ReadOptions(**{key: value for key, value in options.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise typer.BadParameter(reason(problem), param_hint=str(problem["loc"][0])) from None
    model = _model(source, url, database)
    with warnings.catch_warnings(record=True) as doubts:
        inputs, model = model.prepared(file, reading), replace(model, preparation=None)
    for doubt in doubts:
        remark(str(doubt.message))
    values = model.predict(inputs).tolist()
    more = model.probability_columns(inputs) if probabilities else {}
    columns = {"label" if model.classes else "prediction": values}
    columns |= {name: column.tolist() for name, column in more.items()}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if format != "table":
        show_data(format, rows if more else values, rows)
    elif more:
        show_rows(rows, "no rows")
    else:
        print("\n".join(map(printable, values)))


def _model(source: str, url: str | None, database: str | None) -> "Model":
    from conjugant.network.model import Model

    if source.isascii() and source.isdigit():
        from conjugant.client.client import Client

        with Client(url=url, database=database) as client:
            if "test" not in (run := client.run(int(source))).config["dataset"]:
                raise InvalidInput(f"run {source} was trained on generated data", "MODEL")
            model = run.model()
    elif Path(source).is_file():
        model = Model.load(source)
    else:
        raise InvalidInput(f"{source} is neither a file nor a run's number", "MODEL")
    if not model.preparation:
        raise InvalidInput("was trained on generated data or arrays, and knows no columns", "MODEL")
    return model
