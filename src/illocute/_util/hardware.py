"""Where PyTorch runs, and in what precision."""

import torch


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cpu":
        return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def mixed_precision(device: torch.device) -> torch.autocast:
    """Use bfloat16 where the hardware has it; emulated, it is slower than float32."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))
