"""The dashboard's sessions that have signed out, so that no API process takes their cookies."""

import time

from sqlalchemy import delete, insert, select

from conjugant_service.storage.database import Database
from conjugant_service.storage.schema import ended_sessions

LIFETIME_SECONDS = 14 * 86400


def end(database: Database, session: str) -> None:
    """Also forgets those whose cookies have expired by themselves since."""
    now = time.time()
    expired = ended_sessions.c.ended_at < now - LIFETIME_SECONDS
    with database.write() as connection:
        connection.execute(delete(ended_sessions).where(expired | (ended_sessions.c.id == session)))
        connection.execute(insert(ended_sessions).values(id=session, ended_at=now))


def has_ended(database: Database, session: str) -> bool:
    with database.read() as connection:
        found = select(ended_sessions.c.id).where(ended_sessions.c.id == session)
        return connection.scalar(found) is not None
