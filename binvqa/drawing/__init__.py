"""Scenes as SVG, for the editor, the report and `ask --picture`: with the official art, or in drawings of our own."""
