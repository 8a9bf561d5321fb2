"""The Python client. It speaks to a server, or to the same API in process on a local database."""
