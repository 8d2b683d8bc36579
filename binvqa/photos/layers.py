"""Linear layers for inference only.

Each holds its weights in the chosen precision and casts its input to match, so a network's normalisations and
residual sums stay in fp32. On x86 the product goes to oneDNN, with the weights rearranged once, by the private
operators that torch.compile itself emits. In fp32 that nearly halves a transformer's time on an AMD processor.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

ONEDNN = torch.ops.mkldnn
TYPICAL_ROWS = 256


class FrozenLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed, self.bias = _can_pack(weight), bias
        self.weight = ONEDNN._reorder_linear_weight(weight, TYPICAL_ROWS) if self.packed else weight

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(self.weight.dtype)
        if self.packed:
            return ONEDNN._linear_pointwise(x, self.weight, self.bias, "none", [], "")
        return F.linear(x, self.weight, self.bias)


def freeze(network: nn.Module, dtype: torch.dtype) -> None:
    """Swap, in place, a network's linear layers for frozen ones in `dtype`."""
    for name, layer in network.named_children():
        if isinstance(layer, nn.Linear):
            bias = None if layer.bias is None else layer.bias.detach().to(dtype)
            setattr(network, name, FrozenLinear(layer.weight.detach().to(dtype), bias))
        else:
            freeze(layer, dtype)


def _can_pack(weight: Tensor) -> bool:
    x86 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return weight.is_cpu and x86 and (weight.dtype == torch.float32 or ONEDNN._is_mkldnn_bf16_supported())
