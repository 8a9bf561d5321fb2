"""The first tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
SEARCHED_JSON = sa.JSON().with_variant(JSONB(), "postgresql")


def upgrade() -> None:
    op.create_table(
        "cells",
        sa.Column("sweep_id", ID, autoincrement=False, nullable=False),
        sa.Column("config_id", ID, autoincrement=False, nullable=False),
        sa.Column("lane", sa.Integer(), nullable=False),
        sa.Column("seed_set", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("sweep_id", "config_id"),
    )
    op.create_table(
        "configs",
        sa.Column("id", ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("config", sa.JSON(), nullable=False),
        sa.Column("texts", SEARCHED_JSON, nullable=False),
        sa.Column("numbers", SEARCHED_JSON, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "curves",
        sa.Column("run_id", ID, autoincrement=False, nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("run_id"),
    )
    op.create_table(
        "datasets",
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("description", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "dispatchers",
        sa.Column("id", ID, nullable=False),
        sa.Column("heartbeat", sa.Double(), nullable=False),
        sa.Column("cpus", sa.Integer(), nullable=False),
        sa.Column("plugins", sa.JSON(), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "fields",
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "lanes",
        sa.Column("sweep_id", ID, autoincrement=False, nullable=False),
        sa.Column("lane", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("next_run_id", ID),
        sa.Column("run_seconds", sa.Double(), nullable=False),
        sa.Column("numerics", sa.Integer(), nullable=False),
        sa.Column("dataset_code", sa.Text(), nullable=False),
        sa.Column("optimizer_code", sa.Text(), nullable=False),
        sa.Column("loss_code", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("sweep_id", "lane"),
    )
    op.create_index(
        "lanes_open",
        "lanes",
        ["sweep_id", "progress"],
        sqlite_where=sa.text("next_run_id IS NOT NULL"),
        postgresql_where=sa.text("next_run_id IS NOT NULL"),
    )
    op.create_table("ledger", sa.Column("revision", sa.BigInteger(), nullable=False))
    op.create_table(
        "platforms",
        sa.Column("id", ID, nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("description"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "replays",
        sa.Column("run_id", ID, autoincrement=False, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("strikes", sa.Integer(), nullable=False),
        sa.Column("dispatcher_id", ID),
        sa.Column("matches", sa.Boolean()),
        sa.Column("message", sa.Text()),
        sa.Column("platform_id", ID),
        sa.PrimaryKeyConstraint("run_id"),
    )
    op.create_table(
        "runs",
        sa.Column("id", ID, nullable=False),
        sa.Column("config_id", ID, nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("outcome", sa.Text()),
        sa.Column("epochs", sa.Integer()),
        sa.Column("evaluations", sa.BigInteger()),
        sa.Column("correct_rate", sa.Double()),
        sa.Column("error", sa.Double()),
        sa.Column("seconds", sa.Double()),
        sa.Column("best_epoch", sa.Integer()),
        sa.Column("validation_correct_rate", sa.Double()),
        sa.Column("test_correct_rate", sa.Double()),
        sa.Column("baseline_k", sa.Integer()),
        sa.Column("baseline_correct_rate", sa.Double()),
        sa.Column("finished_at", sa.Double()),
        sa.Column("platform_id", ID),
        sa.Column("message", sa.Text()),
        sa.Column("dispatcher_id", ID),
        sa.Column("strikes", sa.Integer()),
        sa.Column("task_limit", sa.Integer()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "runs_by_correct_rate",
        "runs",
        ["correct_rate", "id"],
        sqlite_where=sa.text("outcome IS NOT NULL"),
        postgresql_where=sa.text("outcome IS NOT NULL"),
    )
    op.create_index(
        "runs_by_dispatcher",
        "runs",
        ["dispatcher_id"],
        sqlite_where=sa.text("dispatcher_id IS NOT NULL"),
        postgresql_where=sa.text("dispatcher_id IS NOT NULL"),
    )
    op.create_index(
        "runs_by_epochs",
        "runs",
        ["epochs", "id"],
        sqlite_where=sa.text("outcome IS NOT NULL"),
        postgresql_where=sa.text("outcome IS NOT NULL"),
    )
    op.create_index(
        "runs_by_error",
        "runs",
        ["error", "id"],
        sqlite_where=sa.text("outcome IS NOT NULL"),
        postgresql_where=sa.text("outcome IS NOT NULL"),
    )
    op.create_index(
        "runs_by_evaluations",
        "runs",
        ["evaluations", "id"],
        sqlite_where=sa.text("outcome IS NOT NULL"),
        postgresql_where=sa.text("outcome IS NOT NULL"),
    )
    op.create_index(
        "runs_by_finished_at",
        "runs",
        ["finished_at", "id"],
        sqlite_where=sa.text("outcome IS NOT NULL"),
        postgresql_where=sa.text("outcome IS NOT NULL"),
    )
    op.create_index("runs_by_revision", "runs", ["revision"])
    op.create_index(
        "runs_by_seconds",
        "runs",
        ["seconds", "id"],
        sqlite_where=sa.text("outcome IS NOT NULL"),
        postgresql_where=sa.text("outcome IS NOT NULL"),
    )
    op.create_index("runs_by_seed", "runs", ["seed", "id"])
    op.create_index(
        "runs_by_test_correct_rate",
        "runs",
        ["test_correct_rate", "id"],
        sqlite_where=sa.text("outcome IS NOT NULL"),
        postgresql_where=sa.text("outcome IS NOT NULL"),
    )
    op.create_index(
        "runs_by_validation_correct_rate",
        "runs",
        ["validation_correct_rate", "id"],
        sqlite_where=sa.text("outcome IS NOT NULL"),
        postgresql_where=sa.text("outcome IS NOT NULL"),
    )
    op.create_index("runs_identity", "runs", ["config_id", "seed"], unique=True)
    op.create_table(
        "sweep_runs",
        sa.Column("sweep_id", ID, autoincrement=False, nullable=False),
        sa.Column("lane", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("run_id", ID, autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("sweep_id", "lane", "run_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("sweep_runs_by_run", "sweep_runs", ["run_id", "sweep_id"])
    op.create_table(
        "sweeps",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("idempotency_key", sa.Text()),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("control", sa.Text(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.Column("reused", sa.BigInteger(), nullable=False),
        sa.Column("queued", sa.BigInteger(), nullable=False),
        sa.Column("running", sa.BigInteger(), nullable=False),
        sa.Column("finished", sa.BigInteger(), nullable=False),
        sa.Column("failed", sa.BigInteger(), nullable=False),
        sa.Column("cancelled", sa.BigInteger(), nullable=False),
        sa.Column("served", sa.Double(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("done_at_start", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("idempotency_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "table_parts",
        sa.Column("version", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("part", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("version", "part"),
    )
    op.create_table(
        "weights",
        sa.Column("run_id", ID, autoincrement=False, nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("run_id"),
    )
    op.execute("INSERT INTO ledger (revision) VALUES (0)")
