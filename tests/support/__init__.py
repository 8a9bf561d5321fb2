"""Real parts for tests and benchmarks: Postgres, a served Conjugant, and waiting on them."""
