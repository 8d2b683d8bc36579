"""OWL-ViT, split so that one pass over a photo serves any number of queries."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from transformers import CLIPTokenizer, OwlViTForObjectDetection

from binvqa.photos.boxes import clip
from binvqa.photos.layers import freeze
from binvqa.photos.pixels import CLIP, batches
from binvqa.photos.pretrained import load_pretrained, load_tokenizer

FILLER = re.compile(
    r"\b(an?|the|this|that|these|those|there|is|are|was|were|do|does|did|can|you|of|what|which|who|how|many)\b|[?.,]",
    re.IGNORECASE,
)
TEXT_BATCH = 64


class OwlVit:
    def __init__(self, model: str, device: torch.device, dtype: torch.dtype) -> None:
        self.device = device
        self.network = load_pretrained(OwlViTForObjectDetection, model, device)
        self.tokenizer = load_tokenizer(CLIPTokenizer, model)
        self.max_tokens = self.network.config.text_config.max_position_embeddings
        freeze(self.network.owlvit, dtype)
        freeze(self.network, torch.float32)  # what is left is the heads, where bf16 would move boxes and tie scores

    @torch.inference_mode()
    def detect(
        self, photos: Sequence[np.ndarray], queries: Sequence[list[str]]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each photo, a box for each patch, [P, 4], and how well each of its queries matches each, [queries, P]."""
        tokens = self.tokenize([query for some in queries for query in some])
        texts = iter(torch.cat([self._embed(some) for some in tokens.split(TEXT_BATCH)]).split(list(map(len, queries))))
        for batch in batches(photos, CLIP, self.device):
            grid, _ = self.network.image_embedder(batch, interpolate_pos_encoding=True)  # [N, rows, columns, D]
            patches = grid.flatten(1, 2)  # [N, P, D]
            centre, size = self.network.box_predictor(patches, grid, interpolate_pos_encoding=True).chunk(2, dim=2)
            boxes = clip(torch.cat([centre - size / 2, centre + size / 2], dim=2).cpu().numpy())  # [N, P, 4]
            for its_patches, its_boxes in zip(patches, boxes, strict=True):
                logits, _ = self.network.class_predictor(its_patches[None], next(texts)[None])  # [1, P, queries]
                yield its_boxes, logits[0].T.sigmoid().cpu().numpy()

    def tokenize(self, queries: list[str]) -> Tensor:
        """[queries, max_tokens]. A query that is too long loses its filler words first, and then its end."""
        queries = [query.encode(errors="replace").decode() for query in queries]  # lone surrogates
        lengths = map(len, self.tokenizer(queries).input_ids)
        queries = [FILLER.sub(" ", q) if n > self.max_tokens else q for q, n in zip(queries, lengths, strict=True)]
        options = {"padding": "max_length", "truncation": True, "max_length": self.max_tokens}
        return torch.tensor(self.tokenizer(queries, **options).input_ids, device=self.device)

    def _embed(self, tokens: Tensor) -> Tensor:
        # No padding mask: attention is causal, and a query is read off at its end token, before the padding.
        pooled = self.network.owlvit.text_model(input_ids=tokens).pooler_output
        return self.network.owlvit.text_projection(pooled).float()
