"""Extraction of yes or no from a model's free-text reply."""

from binvqa.language.replies.extraction import Extraction, Step, extract_answer
from binvqa.language.replies.vocabulary import parse_number

__all__ = ["Extraction", "Step", "extract_answer", "parse_number"]
