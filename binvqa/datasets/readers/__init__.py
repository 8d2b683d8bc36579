"""The readers of data sets and result files. registry.py lists them, and docs/readers.md describes each format."""
