"""Many rows at once, in the way that each database does quickest."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, Connection, Table, func, insert, literal, or_, update

from conjugant_service.storage.database import among

MOST_SPANS = 40
PART_BYTES = 16 * 2**20


def with_ids(column: ColumnElement[int], ids: Iterable[int]) -> ColumnElement[bool]:
    """`among` for the ids of tasks, which mostly follow each other and so make a few spans."""
    spans: list[list[int]] = []
    for each in sorted(ids := list(ids)):
        if spans and each <= spans[-1][1] + 1:
            spans[-1][1] = each
        else:
            spans.append([each, each])
    if not 0 < len(spans) <= MOST_SPANS:
        return among(column, ids)
    return or_(*(column.between(first, last) for first, last in spans))


def insert_rows(connection: Connection, table: Table, rows: list[tuple[Any, ...]]) -> None:
    """Whole rows of plain values, in the order of the table's columns."""
    if connection.dialect.name == "sqlite":
        marks = ", ".join("?" * len(table.c))
        connection.exec_driver_sql(f"INSERT INTO {table.name} VALUES ({marks})", rows)
        return
    cursor: Any = connection.connection.cursor()
    with cursor, cursor.copy(f"COPY {table.name} FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types([column.type.compile(connection.dialect).lower() for column in table.c])
        for row in rows:
            copy.write_row(row)


def insert_parts(connection: Connection, table: Table, content: bytes, **key: Any) -> None:
    """A large content as numbered rows, since both databases cap the size of one value."""
    for part, start in enumerate(range(0, len(content), PART_BYTES)):
        piece = memoryview(content)[start:][:PART_BYTES]
        connection.execute(insert(table), key | {"part": part, "content": piece})


def update_rows(
    connection: Connection, table: Table, rows: Mapping[int, Mapping[str, Any]], **common: Any
) -> None:
    """Give the rows with these ids their own plain values, and all of them the `common` ones."""
    names = list(next(iter(rows.values())))
    if connection.dialect.name == "sqlite":
        settings = ", ".join(f"{table.c[name].name} = ?" for name in (*names, *common))
        values = [(*map(row.get, names), *common.values(), key) for key, row in rows.items()]
        connection.exec_driver_sql(f"UPDATE {table.name} SET {settings} WHERE id = ?", values)
        return
    columns = {"id": list(rows)} | {name: [row[name] for row in rows.values()] for name in names}
    arrays = (literal(values, ARRAY(table.c[name].type)) for name, values in columns.items())
    given = func.unnest(*arrays).table_valued(*columns).render_derived()
    own = {name: given.c[name] for name in names}
    connection.execute(update(table).values(own | common).where(table.c.id == given.c.id))
