"""What a user may choose about how a vision-language model is asked."""

from typing import NamedTuple


class VlmSettings(NamedTuple):
    prompt: str = "{question} Answer yes or no."
    tiles: bool = False  # whether SmolVLM and its kin enlarge a picture and read it in up to 17 tiles
    trust_remote_code: bool = False
    batch_size: int = 8  # pictures in one pass, on a GPU
