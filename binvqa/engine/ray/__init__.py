"""Runs steps on Ray. No other package imports Ray."""
