"""Choosing the ids of new rows here, which spares reading them back. Writers take turns."""

from sqlalchemy import Connection, Table, func, select

from conjugant_service.storage.schema import sweeps


def last_id(connection: Connection, table: Table) -> int:
    """The highest that was ever given, also to a row that has been deleted since."""
    if connection.dialect.name == "sqlite":
        query = f"SELECT seq FROM sqlite_sequence WHERE name = '{table.name}'"
    else:
        query = f"SELECT pg_sequence_last_value(pg_get_serial_sequence('{table.name}', 'id'))"
    return connection.exec_driver_sql(query).scalar() or 0


def note_taken(connection: Connection, table: Table, last: int) -> None:
    """After rows were stored with their ids. SQLite notices by itself."""
    if connection.dialect.name != "sqlite" and last > last_id(connection, table):
        connection.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), last)))


def was_never_used(connection: Connection) -> bool:
    return last_id(connection, sweeps) == 0
