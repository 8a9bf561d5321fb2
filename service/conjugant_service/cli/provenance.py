"""Commands that show and save the sources and tables behind runs."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from conjugant.components.sources import VERSION
from conjugant.errors import InvalidInput, NotFound
from conjugant_service.cli.app import Format, client_command
from conjugant_service.cli.models import RunId
from conjugant_service.cli.output import printable, remark, show_data, show_rows

if TYPE_CHECKING:
    from conjugant import Client
    from conjugant.client.provenance import Source

Code = Annotated[str, Argument(metavar="RUN|VERSION", help="A run's number, or a version.")]


def _sources(client: "Client", word: str) -> list["Source"]:
    if re.fullmatch(VERSION, word):
        return [client.source(word)]
    if not re.fullmatch("[0-9]+", word):
        raise InvalidInput("is neither a run's number nor a version; see `conjugant sources`", word)
    if not (found := client.run(int(word)).sources()):
        raise NotFound(f"run {word} used no plug-in")
    # The service says why one has no files.
    return [each if each.files else client.source(each.version) for each in found]


def _print(text: str, encoding: str = "utf-8") -> None:
    """Exact into a file or a pipe, and with nothing that a terminal would obey."""
    if sys.stdout.isatty():
        print("\n".join(printable(line.expandtabs()) for line in text.splitlines()))
    else:
        sys.stdout.buffer.write(text.encode(encoding))
        sys.stdout.flush()


@client_command("sources")
def sources(client: "Client", format: Format = "table") -> None:
    """List the versions of plug-ins that sweeps have used."""
    found = [each.model_dump() for each in client.sources()]
    rows = [
        {key: each[key] for key in ("family", "name", "version")}
        | {"sweeps": " ".join(map(str, each["sweeps"]))}
        | {"source": "stored" if each["has_source"] else "not stored"}
        for each in found
    ]
    if format == "table":
        show_rows(rows, "no sweep has used a plug-in")
    else:
        show_data(format, found, rows)


@client_command("source")
def source(
    client: "Client",
    code: Code,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .py file or a folder to save it in.")
    ] = None,
) -> None:
    """Show or save the source of a run's plug-ins. `replay --plugin` takes the saved file."""
    found = _sources(client, code)
    if output and output.suffix == ".py" and len(found) > 1:
        raise InvalidInput(f"run {code} used {len(found)} plug-ins; name a folder", "--output")
    for each in found:
        if output:
            for path in each.save(output / each.version if len(found) > 1 else output):
                remark(f"wrote {path}")
            continue
        for file in each.files:
            remark(f"{file.path}, version {each.version}")
            _print(file.text, file.encoding)


@client_command("diff")
def diff(client: "Client", old: Code, new: Code) -> None:
    """Show how a plug-in changed from one version, or run, to another."""
    before, after = _sources(client, old), _sources(client, new)
    pairs = [(a, b) for a in before for b in after]
    if len(pairs) > 1:
        pairs = [(a, b) for a, b in pairs if set(a.names) & set(b.names)]
    if not pairs:
        raise InvalidInput("cannot tell which plug-ins to compare; name two versions")
    if changes := "".join(client.diff(a.version, b.version) for a, b in pairs):
        _print(changes)
    else:
        remark("they are the same")


@client_command("table")
def table(
    client: "Client",
    run_id: RunId,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .csv, .jsonl or .parquet file.")
    ] = None,
) -> None:
    """Print as CSV, or save, the inputs and target of the table that a run trained on."""
    run = client.run(run_id)
    if output:
        run.save_table(output)
        remark(f"wrote {output}")
    else:
        sys.stdout.buffer.writelines(run.stream_table())
