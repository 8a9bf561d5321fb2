"""A sweep's notice, which says what an upgrade did to it."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("sweeps", sa.Column("notice", sa.Text()))
