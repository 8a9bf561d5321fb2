"""The database: the only state, and the queue."""
