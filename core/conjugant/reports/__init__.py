"""Answers for people: figures, tables and files, and the replication."""
