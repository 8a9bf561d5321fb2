"""The record of declarations, each configuration's sweeps, and old runs' validation errors."""

import math

import sqlalchemy as sa
from alembic import op

from conjugant.results.curves import decode

revision = "0002"
down_revision = "0001"

BATCH = 200
UPCOMING = sa.text(
    "SELECT id, best_epoch, content FROM runs JOIN curves ON run_id = id"
    f" WHERE best_epoch IS NOT NULL AND id > :after ORDER BY id LIMIT {BATCH}"
)


def upgrade() -> None:
    op.create_table(
        "declared",
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_index("cells_by_config", "cells", ["config_id", "sweep_id"])
    # In place: a table made anew in SQLite would forget the ids that deleted runs had.
    op.add_column("runs", sa.Column("validation_error", sa.Double()))

    connection, after = op.get_bind(), 0
    while rows := connection.execute(UPCOMING, {"after": after}).all():
        errors = (float(decode(row.content)["validation_error"][row.best_epoch]) for row in rows)
        connection.execute(
            sa.text("UPDATE runs SET validation_error = :error WHERE id = :id"),
            [
                {"id": row.id, "error": error if math.isfinite(error) else None}
                for row, error in zip(rows, errors, strict=True)
            ],
        )
        after = rows[-1].id
