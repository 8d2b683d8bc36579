"""The device that a network runs on, and its number format there."""

import torch

from binvqa.errors import BinvqaError

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}


def best_precision(device: str) -> str:
    """bf16 where the hardware has instructions for it, else fp32: emulated bf16 is the slower of the two."""
    target = torch_device(device)
    if target.type == "cuda":
        native = torch.cuda.get_device_capability(target)[0] >= 8  # Ampere or later
    else:
        native = target.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return "bf16" if native else "fp32"


def torch_device(device: str) -> torch.device:
    try:
        target = torch.device(device)
    except RuntimeError:
        raise BinvqaError(f"Unknown device {device!r}: use cpu, cuda or cuda:N") from None
    if target.type == "cuda" and (target.index or 0) >= torch.cuda.device_count():
        raise BinvqaError(f"The device {device} was asked for, but torch sees {torch.cuda.device_count()} GPUs")
    return target


def torch_dtype(precision: str) -> torch.dtype:
    if precision not in DTYPES:
        raise BinvqaError(f"Unknown precision {precision!r}: use {' or '.join(DTYPES)}")
    return DTYPES[precision]
