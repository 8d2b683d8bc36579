"""Stored runs: their format, their history, and their clean-up."""
