"""The REST API. It reads and writes the database, and never trains or imports Ray."""
