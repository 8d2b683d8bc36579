"""Accuracy, intervals and the bias audit."""
