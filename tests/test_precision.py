import pytest
import torch

from binvqa.errors import BinvqaError
from binvqa.precision import best_precision, torch_device, torch_dtype


@pytest.mark.parametrize(("flags", "precision"), [({"avx512_bf16": True}, "bf16"), ({"avx2": True}, "fp32")])
def test_processors(monkeypatch, flags, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags)
    assert best_precision("cpu") == precision


@pytest.mark.parametrize(("capability", "precision"), [((8, 0), "bf16"), ((7, 5), "fp32")])
def test_gpus(monkeypatch, capability, precision):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert best_precision("cuda") == precision


@pytest.mark.parametrize(("read", "text"), [(torch_device, "gpu"), (torch_device, "cuda:99"), (torch_dtype, "fp8")])
def test_bad_settings_are_named(read, text):
    with pytest.raises(BinvqaError, match=text):
        read(text)
