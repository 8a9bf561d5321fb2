"""Sessions that have signed out, and the commented text of a sweep's spec."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "ended_sessions",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("ended_at", sa.Double(), nullable=False),
    )
    op.add_column("sweeps", sa.Column("source", sa.Text()))
