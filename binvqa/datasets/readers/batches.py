"""The result files of OpenAI's and Anthropic's batch APIs, whose lines are in no particular order."""

from typing import Any

from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.cells import extract_message_text
from binvqa.datasets.readers.document import Document
from binvqa.datasets.readers.table import RowOrder, Table


def _get_path(value: Any, *keys: str | int) -> Any:
    """Return the nested value at `keys`, or None where the request failed and the value is absent."""
    for key in keys:
        try:
            value = value[key]
        except (LookupError, TypeError):
            return None
    return value


class _BatchReader(Reader):
    """A request that failed has an empty reply, and so is unreadable."""

    result_key: str

    def find_content(self, result: Any) -> Any:
        """Return the message or content parts in a line's `result`."""
        raise NotImplementedError

    def read_table(self, document: Document) -> Table | None:
        lines = document.json_items[0]
        if not document.has_json_keys("custom_id", self.result_key) or isinstance(lines[0][self.result_key], str):
            return None
        replies = (extract_message_text(self.find_content(_get_path(line, self.result_key))) for line in lines)
        table = document.build_table(
            [
                {"custom_id": _get_path(line, "custom_id"), "reply": reply}
                for line, reply in zip(lines, replies, strict=True)
            ]
        )
        table.roles["prediction"], table.order = "reply", RowOrder.ARBITRARY
        return table


class OpenAiBatchReader(_BatchReader):
    name, result_key = "OpenAI's batches", "response"

    def find_content(self, result: Any) -> Any:
        """The Chat Completions endpoint has `choices`, and the Responses endpoint a list of `output` items."""
        choice = _get_path(result, "body", "choices", 0)
        return (
            _get_path(choice, "message", "content") or _get_path(choice, "text") or _get_path(result, "body", "output")
        )


class AnthropicBatchReader(_BatchReader):
    name, result_key = "Anthropic's batches", "result"

    def find_content(self, result: Any) -> Any:
        return _get_path(result, "message", "content")
