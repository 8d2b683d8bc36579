"""Turns questions and pictures into a model's input, and finds the tokens that say yes and no."""

import re
from collections.abc import Sequence
from typing import Any

from PIL import Image

QUESTION = "{question}"
_WORD_STARTS = "▁Ġ "  # how vocabularies write the space before a word


class Prompts:
    def __init__(self, processor: Any, prompt: str) -> None:
        self.processor, self.tokenizer, self.prompt = processor, processor.tokenizer, prompt
        self.is_chat = bool(processor.chat_template)
        self.placeholder = str(getattr(processor, "image_token", ""))
        special = [str(token) for token in self.tokenizer.added_tokens_decoder.values() if token.special]
        controls = [re.escape(token) for token in (*special, self.placeholder) if len(token) > 1]
        self._control_start = re.compile(f"(?={'|'.join(controls)})(.)")

    def text(self, question: str, with_picture: bool) -> str:
        """A control token in the question, such as <image>, is broken by a space, so that it stays text."""
        asked = self.prompt.replace(QUESTION, self._control_start.sub(r"\1 ", question))
        if not self.is_chat:
            return asked
        content = [{"type": "text", "text": asked}]
        if with_picture:
            content.insert(0, {"type": "image"})
        return self.processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)

    def inputs(self, question: str, pictures: Sequence[Image.Image]) -> Any:
        """One question about each picture, as tensors padded on the left; or about none, if there are none."""
        text = self.text(question, with_picture=bool(pictures))
        options = {"return_tensors": "pt", **self._special_tokens(text)}
        if not pictures:
            return self.processor(text=[text], **options)
        if len(pictures) > 1:
            options |= {"padding": True, "padding_side": "left"}
        images = [[picture] for picture in pictures] if self.is_chat else list(pictures)
        return self.processor(text=[text] * len(pictures), images=images, **options)

    def blind_tokens(self, question: str) -> list[int]:
        return self._tokens(self.text(question, with_picture=False))

    def tokens_after_picture(self, question: str) -> list[int]:
        tokens = self._tokens(self.text(question, with_picture=True))
        return tokens[tokens.index(self.tokenizer.convert_tokens_to_ids(self.placeholder)) + 1 :]

    def picture_comes_first(self) -> bool:
        return self.is_chat and QUESTION in self.text(QUESTION, with_picture=True).partition(self.placeholder)[2]

    def spellings(self, word: str) -> list[int]:
        """The tokens that are `word` in any case, with or without a space before it."""
        vocabulary = self.tokenizer.get_vocab()
        return sorted(id_ for token, id_ in vocabulary.items() if token.lstrip(_WORD_STARTS).lower() == word)

    def _tokens(self, text: str) -> list[int]:
        return self.tokenizer(text, **self._special_tokens(text)).input_ids

    def _special_tokens(self, text: str) -> dict[str, Any]:
        """As in transformers' own chat: a template that writes the opening token does not get a second one."""
        opening = self.tokenizer.bos_token
        return {"add_special_tokens": False} if opening and text.startswith(opening) else {}
