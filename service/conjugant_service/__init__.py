"""The API, the dispatcher, storage, the dashboard and the command line."""
