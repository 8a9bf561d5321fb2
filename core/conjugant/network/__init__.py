"""Feed-forward networks: their units, their passes, and a trained one."""
