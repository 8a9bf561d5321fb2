"""The dispatcher, which is the Ray driver, and the supervision of its process."""
