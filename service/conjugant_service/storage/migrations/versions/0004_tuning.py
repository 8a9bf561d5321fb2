"""Searches, a sweep's counts of trials, and a cell for each stage that trains a configuration."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
COUNTS = ("total", "reused", "queued", "running", "finished", "failed", "cancelled")


def upgrade() -> None:
    op.create_table(
        "searches",
        sa.Column("sweep_id", ID, autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("ranges", sa.JSON(), nullable=False),
        sa.Column("trials", sa.JSON(), nullable=False),
        sa.Column("seeds", sa.JSON(), nullable=False),
        sa.Column("winner_id", ID),
        sa.PrimaryKeyConstraint("sweep_id", "number"),
    )
    op.create_index("searches_by_winner", "searches", ["winner_id"])
    for name in (*(f"trials_{count}" for count in COUNTS), "waiting"):
        op.add_column(
            "sweeps", sa.Column(name, sa.BigInteger(), nullable=False, server_default="0")
        )
    op.add_column("sweeps", sa.Column("trials_judged", sa.BigInteger()))
    waiting = sa.text("waiting > 0")
    op.create_index(
        "sweeps_waiting", "sweeps", ["id"], sqlite_where=waiting, postgresql_where=waiting
    )

    op.execute("CREATE TABLE earlier_cells AS SELECT * FROM cells")
    op.drop_table("cells")
    op.create_table(
        "cells",
        sa.Column("sweep_id", ID, autoincrement=False, nullable=False),
        sa.Column("config_id", ID, autoincrement=False, nullable=False),
        sa.Column("lane", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("seed_set", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("sweep_id", "config_id", "lane"),
    )
    op.execute("INSERT INTO cells SELECT sweep_id, config_id, lane, seed_set FROM earlier_cells")
    op.drop_table("earlier_cells")
    op.create_index("cells_by_config", "cells", ["config_id", "sweep_id"])
