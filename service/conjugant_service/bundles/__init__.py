"""Sweeps as one file of open formats: writing it, and checking one that nobody vouches for."""
