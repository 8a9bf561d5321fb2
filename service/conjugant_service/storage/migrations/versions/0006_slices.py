"""Checkpoints of long runs, a local dispatcher's remit, and a clock that leaves out downtime."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "saved_runs",
        sa.Column("run_id", ID, autoincrement=False, nullable=False),
        sa.Column("checkpoint", sa.Text(), nullable=False),
        sa.Column("build", sa.Text(), nullable=False),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("share", sa.Double(), nullable=False),
        sa.Column("seconds_left", sa.Double()),
        sa.PrimaryKeyConstraint("run_id"),
    )
    op.create_index("saved_runs_by_checkpoint", "saved_runs", ["checkpoint"])
    op.create_table(
        "checkpoints",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("part", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name", "part"),
    )
    for name in ("sweeps", "replays", "positions"):
        op.add_column("dispatchers", sa.Column(name, sa.JSON()))
    for table, name in (
        ("ledger", "uptime"),
        ("ledger", "uptime_at"),
        ("sweeps", "begun_at_start"),
    ):
        op.add_column(table, sa.Column(name, sa.Double(), nullable=False, server_default="0"))
    pending = sa.text("control = 'active' AND queued + running > 0")
    op.create_index(
        "sweeps_in_training", "sweeps", ["served"], sqlite_where=pending, postgresql_where=pending
    )
    op.execute("UPDATE sweeps SET started_at = 0, done_at_start = finished + failed")
