"""Commands that run the parts of the service."""

from typing import Annotated

from typer import Option

from conjugant_service.cli.app import Cpus, Database, Plugins, app

RayAddress = Annotated[str | None, Option(help="An existing Ray cluster, in place of its own.")]


@app.command()
def serve(
    host: Annotated[str | None, Option(help="By default 127.0.0.1; others need a token.")] = None,
    port: Annotated[int | None, Option(help="By default 8000.")] = None,
    database: Database = None,
    cpus: Cpus = None,
    ray_address: RayAddress = None,
    plugins: Plugins = None,
    dispatcher: Annotated[bool, Option(help="Whether it also trains.")] = True,
) -> None:
    """Serve the API and the dashboard, and train what is submitted."""
    from conjugant_service import server
    from conjugant_service.settings import Settings

    flags = {"database": database, "cpus": cpus, "ray_address": ray_address, "plugins": plugins}
    server.serve(Settings.read(host=host, port=port, **flags), dispatcher)


@app.command()
def dispatch(
    database: Database = None,
    cpus: Cpus = None,
    ray_address: RayAddress = None,
    plugins: Plugins = None,
) -> None:
    """Train what is queued in a database, with no API."""
    from conjugant_service import server
    from conjugant_service.settings import Settings

    flags = {"database": database, "cpus": cpus, "ray_address": ray_address, "plugins": plugins}
    server.dispatch(Settings.read(**flags))
