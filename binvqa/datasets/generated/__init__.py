"""A seeded generator of scenes and questions in the official layout. Its figures say nothing about real data."""
