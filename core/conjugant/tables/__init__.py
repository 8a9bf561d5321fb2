"""Users' own tables: reading them, and preparing them for training."""
