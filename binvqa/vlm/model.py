"""A vision-language model that gives the probability of yes against no, with a picture or without."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from PIL import Image
from torch import Tensor, nn

from binvqa.errors import BinvqaError
from binvqa.precision import torch_device, torch_dtype
from binvqa.vlm import passes
from binvqa.vlm.passes import Asked
from binvqa.vlm.pinned import Pinned, model_errors
from binvqa.vlm.prompts import Prompts
from binvqa.vlm.settings import VlmSettings

_GREY = Image.new("RGB", (224, 224), "grey")


class Beliefs(NamedTuple):
    """About the first token of each answer."""

    p_yes: np.ndarray  # yes, as a share of yes and no
    p_either: np.ndarray  # yes or no, as a share of all tokens: where it is low, the model would say something else


class Vlm:
    def __init__(self, pinned: Pinned, settings: VlmSettings, device: str, precision: str) -> None:
        self.name = pinned.source
        target, dtype = torch_device(device), torch_dtype(precision)
        self.pictures_at_once = settings.batch_size if target.type == "cuda" else 1  # a CPU gains nothing by more
        with model_errors(self.name, "cannot be loaded as an image-text-to-text model"):
            processor, network = _load(pinned, settings, dtype)
            self.network = network.requires_grad_(False).to(target)
            self.prompts = Prompts(processor, settings.prompt)
            self.shares = passes.can_share(self.network, self.prompts)
        self.yes, self.no = self.prompts.spellings("yes"), self.prompts.spellings("no")
        if not self.yes or not self.no:
            raise BinvqaError(f"The model {self.name} has no single token for yes and for no")
        _compute_in_fp32(self.network.get_output_embeddings(), self.yes + self.no)

    def answer(self, asked: Sequence[Asked]) -> Beliefs:
        """The first picture's questions, then the second's, and so on."""
        if self.shares:
            batches = (asked[i : i + self.pictures_at_once] for i in range(0, len(asked), self.pictures_at_once))
            parts: Iterable[Any] = (passes.shared_logits(self.network, self.prompts, batch) for batch in batches)
        else:
            parts = (passes.separate_logits(self.network, self.prompts, *one) for one in asked)
        return self._beliefs(parts)

    def answer_blind(self, questions: Sequence[str]) -> Beliefs:
        """A model without a chat template cannot be asked without a picture, so it gets a plain grey one."""
        if self.shares:
            return self._beliefs([passes.blind_logits(self.network, self.prompts, questions)])
        picture = None if self.prompts.is_chat else _GREY
        return self._beliefs([passes.separate_logits(self.network, self.prompts, picture, questions)])

    @torch.inference_mode()
    def _beliefs(self, parts: Iterable[Iterable[Tensor]]) -> Beliefs:
        with model_errors(self.name, "failed to answer"):
            sums = [self._yes_and_no(logits) for part in parts for logits in part]
        yes, no = torch.cat(sums).double().unbind(1)
        p_yes = (yes - no).sigmoid()
        if p_yes.isnan().any():
            raise BinvqaError(f"The model {self.name} gives probabilities that are not numbers; try precision fp32")
        return Beliefs(p_yes.numpy(), (yes.exp() + no.exp()).clamp(max=1).numpy())

    def _yes_and_no(self, logits: Tensor) -> Tensor:
        """[questions, 2]: the log probability of each word, over all its spellings."""
        log_p = logits.float().log_softmax(1)
        return torch.stack([log_p[:, tokens].logsumexp(1) for tokens in (self.yes, self.no)], dim=1).cpu()


def _load(pinned: Pinned, settings: VlmSettings, dtype: torch.dtype) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder, trust = pinned.folder(settings.trust_remote_code), {"trust_remote_code": settings.trust_remote_code}
    try:
        config = transformers.AutoConfig.from_pretrained(folder, **trust)
        if type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING and not hasattr(config, "auto_map"):
            raise ValueError(f"its type is {config.model_type}")
        processor = transformers.AutoProcessor.from_pretrained(folder, **trust)
        loaded: Any = transformers.AutoModelForImageTextToText.from_pretrained(
            folder, dtype=dtype, use_safetensors=True, output_loading_info=True, **trust
        )
    except ValueError as error:
        if "trust_remote_code" in str(error):
            raise ValueError("it needs code of its own. If you trust that, set vlm_trust_remote_code") from error
        raise
    network, report = loaded
    if report["missing_keys"]:  # transformers would fill them with random numbers
        raise ValueError(f"it lacks the weights {min(report['missing_keys'])}")
    if not settings.tiles and hasattr(processor.image_processor, "do_image_splitting"):
        processor.image_processor.do_image_splitting = False
    return processor, network


def _compute_in_fp32(head: nn.Module | None, tokens: list[int]) -> None:
    """bf16 rounds a logit of 20 to the nearest eighth, which would often tie yes with no."""
    if not isinstance(head, nn.Linear):
        return
    weight = head.weight[tokens].float()
    bias = None if head.bias is None else head.bias[tokens].float()

    def refine(_: nn.Module, inputs: tuple[Tensor], logits: Tensor) -> Tensor:
        logits = logits.float()
        logits[..., tokens] = nn.functional.linear(inputs[0].float(), weight, bias)
        return logits

    head.register_forward_hook(refine)
