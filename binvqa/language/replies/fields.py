"""The fields of a reply in JSON or Python syntax. They are tokenized, not parsed, so truncated JSON is accepted."""

import re

_START = re.compile(r"""\{\s*+["']?\w[\w -]{0,40}+["']?\s*+:|\A\[?\w++\(\w++=""")
_TOKEN = re.compile(r""""((?:[^"\\]|\\.)*+)"?|'((?:[^'\\]|\\.)*+)'?|([\w.+%-]++)|([:=,{}()])""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([0-9a-f]{4})|([n\"'\\]))")
_KEY_SEPARATOR = re.compile(r"[\W_]+")
_ANSWER_KEYS = (
    *("final answer", "finalanswer", "final", "answer", "short answer", "verdict", "prediction", "decision"),
    *("conclusion", "yes no", "yes or no", "response", "result", "output", "reply", "label", "choice"),
    "generated text",
)
_REASONING_TYPES = {"thinking", "reasoning", "reasoning_text", "summary_text"}
_NULLS = {"", "null", "none", "false"}

Fields = list[tuple[str, str]]


def parse_fields(text: str) -> Fields:
    """The keys and scalar values of the objects in `text`, at any depth. Reasoning parts and prompts are omitted."""
    if ("{" not in text and "=" not in text) or not (start := _START.search(text)):
        return []
    fields: Fields = []
    current: Fields = []
    key, previous = "", ""
    for token in _TOKEN.finditer(text + "}", start.start()):
        if not (symbol := token[4]):
            previous = _ESCAPE.sub(_unescape, token[1] or token[2] or token[3] or "")
            if key:
                current.append((key, previous))
            key = ""
        elif symbol in ":=":
            key = _KEY_SEPARATOR.sub(" ", previous).strip()
            previous = ""
        elif symbol != ",":
            if key:  # the value is an object, whose fields describe the key
                current.append((key, "object") if key in ("error", "refusal") else ("object", key))
            attributes = dict(current)
            if attributes.get("type") not in _REASONING_TYPES and attributes.get("role") not in ("user", "system"):
                fields += [] if attributes.get("thought") == "true" else current
            key, current = "", []
    return fields + current


def _unescape(match: re.Match[str]) -> str:
    return chr(int(match[1], 16)) if match[1] else match[2].replace("n", "\n")


def has_error(fields: Fields) -> bool:
    """Whether `fields` report an error or a refusal."""
    return any(
        (key in ("error", "refusal") and value not in _NULLS) or (key in ("status", "type") and value == "error")
        for key, value in fields
    )


def get_answer_values(fields: Fields) -> set[str]:
    """The distinct values in `fields` of the answer key with the highest precedence, or else the content text."""
    for answer_key in _ANSWER_KEYS:
        if values := {value for key, value in fields if key == answer_key}:
            return values
    parts = [value for key, value in fields if key in ("text", "content")]
    return {"\n".join(parts)} if parts else set()
