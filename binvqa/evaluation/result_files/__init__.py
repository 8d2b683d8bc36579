"""Turns saved answers into predictions: loads them, joins them to their questions, and reads their replies."""
