"""Declaring components and their parameters, listing them, and loading users' own."""
