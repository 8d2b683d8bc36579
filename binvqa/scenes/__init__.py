"""Alignment and the image features of abstract scenes."""
