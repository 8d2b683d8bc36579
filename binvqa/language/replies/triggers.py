"""Trigger words, which let a caller skip a search: every match of a pattern must contain one of its triggers."""

_SEPARATORS = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))


def make_word_set(text: str) -> frozenset[str]:
    """The words of `text`, which are separated by spaces."""
    return frozenset(text.split())


def has_trigger(text: str, triggers: frozenset[str]) -> bool:
    """Whether a word of `text` is in `triggers`. Any character but an ASCII letter or digit separates words."""
    return not triggers.isdisjoint(text.encode("ascii", "replace").translate(_SEPARATORS).decode().split())
