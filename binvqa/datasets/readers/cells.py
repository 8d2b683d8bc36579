"""Converts cell values to text: ids as spreadsheets save them, chat messages, and embedded images."""

import ast
import hashlib
import unicodedata
from typing import Any, Self

_TEXT_PARTS = ("text", "output_text", "input_text")
_PART_TYPES = {*_TEXT_PARTS, "message", "thinking", "redacted_thinking", "reasoning", "refusal", "image", "image_url"}
_MAX_LIST_CHARACTERS = 10_000
MAX_NAME_CHARACTERS = 1000  # a longer cell in an image column is the encoded image itself


class EmbeddedImage(str):
    """The name of an image that lies inside a table. Names may be absent or reused, so `digest` identifies it."""

    digest: str

    def __new__(cls, name: str, digest: str) -> Self:
        image = super().__new__(cls, name)
        image.digest = digest
        return image

    @classmethod
    def from_content(cls, content: bytes, name: str | None = None) -> Self:
        digest = hashlib.sha256(content).hexdigest()[:16]
        return cls(name or digest, digest)


def is_image_struct(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"bytes", "path"}


def convert_image_cell(value: Any) -> Any:
    """Replace a cell that holds an image's bytes, or their base64 text, with an EmbeddedImage."""
    if is_image_struct(value):
        return EmbeddedImage.from_content(value["bytes"], value["path"]) if value["bytes"] else value["path"]
    if isinstance(value, str) and len(value) > MAX_NAME_CHARACTERS:
        value = value.encode()
    return EmbeddedImage.from_content(value) if isinstance(value, bytes) else value


def convert_to_text(value: Any) -> str:
    """Return `value` as ids, names and questions are compared: with single spaces, and 12.0 as 12."""
    if not isinstance(value, str):
        if value is None or (isinstance(value, float) and value != value):
            return ""
        if isinstance(value, list) and len(value) == 1:
            return convert_to_text(value[0])
        value = str(value)
    text = " ".join((value if value.isascii() else unicodedata.normalize("NFKC", value)).split())
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def convert_to_texts(values: list[Any]) -> list[str]:
    """Apply `convert_to_text` to `values`. A column of integers, or of text that is already clean, is not walked."""
    kinds = set(map(type, values))
    if kinds == {int}:
        return list(map(str, values))
    text = f"|{'|'.join(values)}|" if kinds == {str} else "\0"
    is_clean = text.isascii() and text.isprintable() and not any(mark in text for mark in ("  ", "| ", " |", ".0|"))
    return values if is_clean else list(map(convert_to_text, values))


def parse_list(value: Any) -> list[Any] | None:
    """Return a list cell, or the list whose repr a CSV or xlsx cell holds. Return None for any other `value`."""
    if isinstance(value, str) and value.startswith("[") and len(value) <= _MAX_LIST_CHARACTERS:
        try:
            value = ast.literal_eval(value.replace("' '", "', '"))  # NumPy prints no commas
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None
    return value if isinstance(value, list) else None


def is_message_list(value: Any) -> bool:
    """Whether `value` is a list of chat messages or of content parts, as the chat APIs define them."""
    return isinstance(value, list) and any(
        isinstance(item, dict) and (str(item.get("type")) in _PART_TYPES or {"role", "content"} <= item.keys())
        for item in value
    )


def extract_message_text(content: Any, role: str = "assistant") -> str:
    """Return the text of `content`: a string, a message, a content part, or a list of those.

    Of several messages, the last one of `role` counts. Reasoning, images and tool calls are left out.
    """
    if isinstance(content, list):
        messages = [item for item in content if isinstance(item, dict) and "role" in item]
        items = [message for message in messages if message["role"] == role][-1:] if messages else content
        return "\n".join(filter(None, (extract_message_text(item, role) for item in items)))
    if not isinstance(content, dict):
        return "" if content is None else str(content)
    if "role" in content or content.get("type") == "message":
        return extract_message_text(content.get("content"), role)
    return str(content.get("text") or "") if content.get("type", "text") in _TEXT_PARTS else ""
