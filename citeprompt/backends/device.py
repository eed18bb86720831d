"""Where torch runs, and in what precision."""

import os
from functools import cache

import torch


@cache
def device() -> torch.device:
    """CUDA, else Apple's MPS, else the CPU. CITEPROMPT_DEVICE names another."""
    if name := os.environ.get("CITEPROMPT_DEVICE"):
        return torch.device(name)
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def uses_bfloat16() -> bool:
    """Only where the processor has it: emulated, it is far slower than float32."""
    if os.environ.get("CITEPROMPT_PRECISION", "").lower() in ("float32", "fp32"):
        return False
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device().type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def autocast() -> torch.autocast:
    kind = "cuda" if device().type == "cuda" else "cpu"
    return torch.autocast(kind, torch.bfloat16, enabled=uses_bfloat16())
