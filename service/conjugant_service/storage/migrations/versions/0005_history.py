"""Notes, tags and origins; plug-ins' sources; and finished runs' metrics, packed as columns."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    for name in ("note", "tags", "origin"):
        op.add_column("sweeps", sa.Column(name, sa.Text()))
    op.add_column("runs", sa.Column("origin", sa.Text()))
    op.create_table(
        "sources",
        sa.Column("version", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("version", "position"),
    )
    op.create_table(
        "packs",
        sa.Column("revision", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("part", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("revision", "part"),
    )
    if op.get_context().dialect.name == "postgresql":  # compressing them would slow every read
        op.execute("ALTER TABLE packs ALTER COLUMN content SET STORAGE EXTERNAL")
