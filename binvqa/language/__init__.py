"""Questions as tuples, and words as vectors."""
