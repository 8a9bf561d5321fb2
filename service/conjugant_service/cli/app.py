"""What the commands share: the application, common options and exit codes."""

import functools
import gc
import inspect
import re
import signal
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from conjugant.errors import InvalidInput

app = typer.Typer(
    name="conjugant",
    help="Compare neural-network training methods over thousands of runs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 100},
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"conjugant {version('conjugant')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _: Annotated[
        bool,
        Option(
            "--version", callback=_show_version, is_eager=True, help="Show the version and exit."
        ),
    ] = False,
) -> None:
    pass


class Exit(IntEnum):
    BROKEN = 1
    BAD_INPUT = 2
    FAILED_RUNS = 3
    UNREACHABLE = 4
    INTERRUPTED = 130


Url = Annotated[str | None, Option(help="A server to use. Without one, the local database.")]
Database = Annotated[str | None, Option(help="Database URL, by default sqlite:///conjugant.db.")]
Cpus = Annotated[int | None, Option(min=1, help="Cores for Ray; by default all that are free.")]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", exists=True, dir_okay=False, help="A file of your own components."),
]
Format = Annotated[Literal["table", "json", "csv"], Option("--format", "-f")]
SweepId = Annotated[int, Argument(metavar="SWEEP", help="Its number.")]
OfSweep = Annotated[int | None, Option("--sweep", "-s", help="This sweep alone.")]
GroupBy = Annotated[str | None, Option(help="Fields, with commas between.")]
Filters = Annotated[
    list[str] | None,
    Argument(metavar="[FILTER]...", help="Such as optimizer=scg dimension=8,12 epochs__lt=100."),
]
Command = Callable[..., None]


def client_command(
    name: str, trains: bool = False, group: typer.Typer = app
) -> Callable[[Command], Command]:
    """Add a command whose first parameter is a `Client`, with the options that say where to."""
    where: dict[str, Any] = {"url": Url, "database": Database}
    if trains:
        where |= {"cpus": Cpus, "plugins": Plugins}

    def add(function: Command) -> Command:
        @functools.wraps(function)
        def command(**options: Any) -> None:
            # At its default, the collector doubles the time to read ten thousand runs. The
            # servers keep that default, since their garbage would pile up.
            gc.set_threshold(100_000)
            from conjugant.client.client import Client

            _interrupt_on(signal.SIGHUP, signal.SIGTERM)
            with Client(**{key: options.pop(key) for key in where}) as client:
                function(client, **options)

        own = list(inspect.signature(function).parameters.values())[1:]
        keyword = inspect.Parameter.KEYWORD_ONLY
        added = [
            inspect.Parameter(k, keyword, default=None, annotation=a) for k, a in where.items()
        ]
        command.__annotations__ = {each.name: each.annotation for each in own + added}
        command.__dict__["__signature__"] = inspect.Signature(own + added)
        group.command(name)(command)
        return function

    return add


def _interrupt_on(*signals: signal.Signals) -> None:
    """Take a closed terminal or a `kill` as Ctrl-C, once, unless told to ignore it by `nohup`."""

    def interrupt(*_: object) -> None:
        for each in signals:
            signal.signal(each, signal.SIG_IGN)
        raise KeyboardInterrupt

    for each in signals:
        if signal.getsignal(each) == signal.SIG_DFL:
            signal.signal(each, interrupt)


def query_of(words: list[str] | None, **options: Any) -> dict[str, Any]:
    """Filters as the API takes them. Commas make a set, and `epochs<100` is `epochs__lt=100`."""
    signs = {"=": "", "!=": "__ne", "<": "__lt", "<=": "__lte", ">": "__gt", ">=": "__gte"}
    query: dict[str, Any] = {}
    for word in words or []:
        if not (parts := re.fullmatch(r"([^=!<>]+)(!=|[<>]=?|=)(.*)", word)):
            raise InvalidInput(
                "expected a filter such as optimizer=scg; a sweep is --sweep N", word
            )
        key = parts[1] + signs[parts[2]]
        is_text = re.match(r"(sweep\.)?(name|note|origin)|search", key)
        is_set = key.partition("__")[2] in ("", "ne") and not is_text
        query.setdefault(key, []).extend(parts[3].split(",") if is_set else [parts[3]])
    for key in query.keys() & {"limit", "cursor", "format", "what", "a", "b", "path", "kind"}:
        raise InvalidInput("is not a filter; see --help for the options", key)
    query = {key: values[0] if len(values) == 1 else values for key, values in query.items()}
    return query | {key: value for key, value in options.items() if value is not None}
