"""The dashboard. Its pages only read; their script calls the REST API for every action."""
