"""SigLIP (Zhai et al. 2023), which puts photos and texts in one space, where those that match point the same way.

Its last layer pools a photo's patches by attention. Letting it attend only to the patches in a box describes that
region, so one pass over a photo serves all its regions.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import PreTrainedTokenizerFast, SiglipTextModel, SiglipVisionModel

from binvqa.photos.boxes import cover
from binvqa.photos.layers import freeze
from binvqa.photos.pixels import SIGLIP, batches
from binvqa.photos.pretrained import load_pretrained, load_tokenizer
from binvqa.precision import torch_device, torch_dtype

TEXT_BATCH = 16


class SiglipRegions:
    def __init__(self, model: str, device: str, precision: str) -> None:
        self.device = torch_device(device)
        self.network = load_pretrained(SiglipVisionModel, model, self.device)
        self.grid = self.network.config.image_size // self.network.config.patch_size
        freeze(self.network.encoder, torch_dtype(precision))

    @torch.inference_mode()
    def encode(self, photos: Sequence[np.ndarray], boxes: Sequence[np.ndarray]) -> np.ndarray:
        """float16 [boxes of all photos, width], of unit length. That of the whole photo is SigLIP's own embedding."""
        network = self.network
        passes = (network.encoder(network.embeddings(batch)) for batch in batches(photos, SIGLIP, self.device))
        patches = (one for output in passes for one in network.post_layernorm(output.last_hidden_state))
        pooled = torch.cat([self._pool(one, some) for one, some in zip(patches, boxes, strict=True)])
        return _unit(pooled + network.head.mlp(network.head.layernorm(pooled)))

    def _pool(self, patches: Tensor, boxes: np.ndarray) -> Tensor:
        """[P, width] to [boxes, width]. A patch counts by the share of it that lies in the box."""
        head, inside = self.network.head, torch.from_numpy(cover(boxes, self.grid)).to(self.device)  # [boxes, P]
        probes = head.probe[0].expand(len(boxes), -1)
        return head.attention(probes, patches, patches, attn_mask=inside.log(), need_weights=False)[0]


class SiglipTexts:
    def __init__(self, model: str, device: str, precision: str) -> None:
        self.device = torch_device(device)
        self.network = load_pretrained(SiglipTextModel, model, self.device)
        self.tokenizer = load_tokenizer(PreTrainedTokenizerFast, model)
        freeze(self.network.encoder, torch_dtype(precision))

    @torch.inference_mode()
    def encode(self, texts: list[str]) -> np.ndarray:
        """float16 [texts, width], of unit length."""
        # It was trained with all the padding in view, and gives other vectors without it.
        length = self.network.config.max_position_embeddings
        tokens = self.tokenizer([t.lower() for t in texts], padding="max_length", truncation=True, max_length=length)
        ids = torch.tensor(tokens.input_ids, device=self.device)
        return _unit(torch.cat([self.network(input_ids=some).pooler_output for some in ids.split(TEXT_BATCH)]))


def _unit(vectors: Tensor) -> np.ndarray:
    return F.normalize(vectors.float(), dim=1).half().cpu().numpy()
