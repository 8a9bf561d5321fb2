"""Commands that run the parts of the service."""

from typing import Annotated

from typer import Option

from conjugant_service.cli.app import Cpus, Database, Plugins, app
from conjugant_service.cli.output import remark
from conjugant_workers.addresses import HEAD_PORT, NodePlan

RayAddress = Annotated[
    str | None, Option(help="host:port of a Ray cluster with a node on this machine.")
]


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


@app.command()
def node(
    join: Annotated[str | None, Option(help="host:port of the head. Unset, be the head.")] = None,
    address: Annotated[str | None, Option(help="Where other nodes reach this one.")] = None,
    port: Annotated[int, Option(min=1, max=65535, help="The head's port.")] = HEAD_PORT,
    cpus: Annotated[int | None, Option(min=0, help="Cores to offer; by default all.")] = None,
    dispatcher: Annotated[bool, Option(help="Whether a dispatcher runs beside it.")] = False,
    database: Database = None,
    plugins: Plugins = None,
) -> None:
    """Start the head of a Ray cluster, or join one. All nodes need the same RAY_AUTH_TOKEN."""
    from conjugant_service import server
    from conjugant_service.settings import Settings

    settings = Settings.read(database=database, plugins=plugins)
    plan = NodePlan.checked(join, address, port, settings.cpus if cpus is None else cpus)
    server.node(plan, settings if dispatcher else None)


@app.command("compile")
def compile_kernels() -> None:
    """Compile the kernels for this machine now, rather than during its first runs."""
    from conjugant.training.warm_up import warm_up

    warm_up()
    remark("the kernels are ready")
