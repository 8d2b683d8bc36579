"""Two ways to a model's logits for the first token of its answer. Both encode a picture once for all its questions.

`shared_logits` also runs the language model once over a picture's tokens, and works in batches. That is right only
where those tokens cannot see the question and their positions are known, so it is kept to tested architectures.
`separate_logits` leaves everything else to `generate`, and so serves any model.
"""

import copy
import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from PIL import Image
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from binvqa.vlm.prompts import Prompts

SHARING = ("gemma3", "idefics3", "llava", "llava_next", "qwen2_vl", "qwen2_5_vl", "qwen3_vl")
MAX_QUESTIONS = 64  # in one pass
MAX_TOKENS = 16_384  # in one pass, with each question's copy of its picture's: 8 GB of keys and values for LLaVA 7B
_ANY_QUESTION = "Is it?"
_BY_TOKEN = ("input_ids", "attention_mask", "token_type_ids", "mm_token_type_ids")


class Asked(NamedTuple):
    picture: Image.Image
    questions: Sequence[str]


class _Seen(NamedTuple):
    """The language model's state after reading the pictures."""

    cache: Any
    mask: Tensor  # [pictures, tokens], 0 for padding
    shifts: Tensor | None  # [pictures, 1]: Qwen gives a picture fewer positions than it has tokens


def can_share(network: Any, prompts: Prompts) -> bool:
    return network.config.model_type in SHARING and prompts.picture_comes_first()


def shared_logits(network: Any, prompts: Prompts, batch: Sequence[Asked]) -> Iterator[Tensor]:
    """[some questions, vocabulary] at a time, in the order asked."""
    seen = _look(network, prompts, [asked.picture for asked in batch])
    owners = [number for number, asked in enumerate(batch) for _ in asked.questions]
    tails = [prompts.tokens_after_picture(question) for asked in batch for question in asked.questions]
    for part in _passes(tails, seen.mask.shape[1]):
        owner = torch.tensor(owners[part], device=network.device)
        cache = copy.deepcopy(seen.cache)  # a pass appends to it
        cache.reorder_cache(owner)
        shifts = None if seen.shifts is None else seen.shifts[owner]
        yield _read(network, tails[part], _Seen(cache, seen.mask[owner], shifts))


def blind_logits(network: Any, prompts: Prompts, questions: Sequence[str]) -> Iterator[Tensor]:
    texts = [prompts.blind_tokens(question) for question in questions]
    for part in _passes(texts, 0):
        nothing = torch.ones(len(texts[part]), 0, dtype=torch.long, device=network.device)
        yield _read(network, texts[part], _Seen(None, nothing, None))


def separate_logits(
    network: Any, prompts: Prompts, picture: Image.Image | None, questions: Sequence[str]
) -> list[Tensor]:
    """[1, vocabulary] for each question."""
    one_token = {"max_new_tokens": 1, "do_sample": False, "num_beams": 1}
    logits = []
    with _encoding_once(network.base_model):
        for question in questions:
            inputs = prompts.inputs(question, [picture] if picture else []).to(network.device, network.dtype)
            logits += network.generate(**inputs, **one_token, output_logits=True, return_dict_in_generate=True).logits
    return logits


def _look(network: Any, prompts: Prompts, pictures: list[Image.Image]) -> _Seen:
    """The processor wants a whole prompt, so it gets one, and what follows the picture is cut off again."""
    inputs = prompts.inputs(_ANY_QUESTION, pictures).to(network.device, network.dtype)
    tail = prompts.tokens_after_picture(_ANY_QUESTION)
    if inputs["input_ids"][0, -len(tail) :].tolist() != tail:
        raise ValueError("its processor changes the words that follow a picture")
    for name in inputs.keys() & _BY_TOKEN:
        inputs[name] = inputs[name][:, : -len(tail)]
    cache = network(**inputs, use_cache=True, logits_to_keep=1).cache
    return _Seen(cache, inputs["attention_mask"], getattr(network.base_model, "rope_deltas", None))


def _read(network: Any, texts: list[list[int]], seen: _Seen) -> Tensor:
    """The logits after each text. Padding comes last, where no token that matters can attend to it."""
    device = network.device
    tokens = pad_sequence([torch.tensor(text) for text in texts], batch_first=True, padding_value=texts[0][-1])
    tokens = tokens.to(device)  # [texts, longest]
    mask = torch.cat([seen.mask, torch.ones_like(tokens)], dim=1)
    positions = None if seen.shifts is None else mask.cumsum(1)[:, -tokens.shape[1] :] - 1 + seen.shifts
    ends, end_of_text = torch.tensor([len(text) - 1 for text in texts], device=device).unique(return_inverse=True)
    output = network(
        input_ids=tokens, attention_mask=mask, position_ids=positions, cache=seen.cache, logits_to_keep=ends
    )
    return output.logits[torch.arange(len(texts), device=device), end_of_text]  # of [texts, ends, vocabulary]


def _passes(texts: list[list[int]], tokens_before: int) -> list[slice]:
    longest = tokens_before + max(map(len, texts))
    size = max(1, min(MAX_QUESTIONS, MAX_TOKENS // longest))
    return [slice(start, start + size) for start in range(0, len(texts), size)]


@contextmanager
def _encoding_once(model: Any) -> Iterator[None]:
    """While this lasts, the model's picture encoder repeats its first result. A few, such as BLIP-2, go round it."""
    encode = getattr(model, "get_image_features", None)
    if encode is None:
        yield
        return
    results: list[Any] = []

    @functools.wraps(encode)  # `generate` reads the signature
    def remembering(*arguments: Any, **options: Any) -> Any:
        if not results:
            results.append(encode(*arguments, **options))
        return copy.copy(results[0])

    model.get_image_features = remembering
    try:
        yield
    finally:
        del model.get_image_features
