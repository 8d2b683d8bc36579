"""Load a transformers network quietly, and refuse weights that are not that network's."""

from typing import Any

import torch
import transformers

from binvqa.errors import BinvqaError
from binvqa.photos.weights import model_folder, model_type


def load_pretrained(architecture: Any, model: str, device: torch.device, attention: str = "sdpa") -> Any:
    """`model`, or its one tower that is the transformers class `architecture`, in fp32 and ready for inference."""
    folder = model_folder(model)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        if (found := model_type(model)) != architecture.config_class.model_type.partition("_")[0]:
            raise ValueError(f"its type is {found}")
        network, report = architecture.from_pretrained(
            folder, dtype=torch.float32, attn_implementation=attention, output_loading_info=True
        )
        if report["missing_keys"]:  # transformers would fill them with random numbers
            raise ValueError(f"it lacks the weights {min(report['missing_keys'])}")
    except MemoryError:
        raise
    except Exception as error:  # from transformers, safetensors or the JSON reader
        cause = str(error).strip().partition("\n")[0]
        raise BinvqaError(f"The model {model} cannot be loaded as {architecture.__name__}: {cause}") from error
    return network.requires_grad_(False).to(device)


def load_tokenizer(kind: Any, model: str) -> Any:
    try:
        return kind.from_pretrained(model_folder(model))
    except Exception as error:  # the tokenizers library raises bare Exceptions
        raise BinvqaError(f"The model {model} has a damaged vocabulary: {error}") from error
