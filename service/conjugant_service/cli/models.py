"""Commands on one trained run."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from conjugant.errors import reason
from conjugant.tables.options import ReadOptions
from conjugant_service.cli.app import Exit, Format, client_command
from conjugant_service.cli.data import DataFile, with_read_options
from conjugant_service.cli.output import note, printable, remark, show_data

if TYPE_CHECKING:
    from conjugant import Client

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


@client_command("predict")
@with_read_options
def predict(
    client: "Client", run_id: RunId, file: DataFile, format: Format = "table", **options: Any
) -> None:
    """Label a file's rows with a run on uploaded data."""
    from pydantic import ValidationError

    from conjugant.spec.config import uploaded_version

    run = client.run(run_id)
    if not uploaded_version(run.config):
        raise typer.BadParameter(f"run {run_id} was trained on generated data", param_hint="RUN")
    try:
        reading = ReadOptions(**{key: value for key, value in options.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise typer.BadParameter(reason(problem), param_hint=str(problem["loc"][0])) from None
    with warnings.catch_warnings(record=True) as doubts:
        labels = run.model().predict(file, reading).tolist()
    for doubt in doubts:
        remark(str(doubt.message))
    if format == "table":
        print("\n".join(map(printable, labels)))
    else:
        show_data(format, labels, [{"label": label} for label in labels])
