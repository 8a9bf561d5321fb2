"""The command line. Its modules import the heavy parts only inside the commands that need them."""

import os
import sys

from conjugant.errors import ConjugantError, Forbidden, Unauthorized, Unavailable
from conjugant_service.cli import (
    benchmark,
    bundles,
    data,
    models,
    provenance,
    queries,
    replication,
    serving,
    sweeps,
)
from conjugant_service.cli.app import Exit, app
from conjugant_service.cli.output import printable

# Importing a module adds its commands. The help lists them in the order of a user's work.
_MODULES = (benchmark, replication, sweeps, queries, models, provenance, bundles, data, serving)
_ORDER = [module.__name__ for module in _MODULES]
app.registered_commands.sort(key=lambda command: _ORDER.index(command.callback.__module__))


def main() -> None:
    # No command multiplies large matrices, and starting BLAS's threads takes time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except (Unavailable, Unauthorized, Forbidden) as error:
        _fail(error, Exit.UNREACHABLE)
    except ConjugantError as error:
        _fail(error, Exit.BAD_INPUT if error.status < 500 else Exit.BROKEN)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error, Exit.BAD_INPUT)


def _fail(error: object, code: Exit) -> None:
    print(f"error: {printable(error)}", file=sys.stderr)
    sys.exit(code)
