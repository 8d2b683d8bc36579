"""Python's cycle collector, tuned for this work."""

import gc


def collect_rarely() -> None:
    """The job builds millions of small objects and few cycles; at the usual rate, much of its time goes on scans."""
    gc.set_threshold(200_000, 20, 20)
