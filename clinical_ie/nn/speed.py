"""What makes a network quick on a CPU."""

from contextlib import AbstractContextManager, nullcontext

import torch

_HAS_BF16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
# The AVX-512 kernels give a row the same bits in any batch. Those for AMX have not been checked.
BF16_IGNORES_THE_BATCH = _HAS_BF16 and not getattr(torch.cpu, "_is_amx_tile_supported", lambda: True)()


def bf16_where_fast(enabled: bool, device: torch.device) -> AbstractContextManager:
    """Mixed precision on processors with bf16 instructions. On a GPU, use the trainer's `use_amp`."""
    return (
        torch.autocast("cpu", dtype=torch.bfloat16) if enabled and _HAS_BF16 and device.type == "cpu" else nullcontext()
    )


def round_up(size: int, multiple: int = 16) -> int:
    """oneDNN compiles and keeps a kernel for each shape, so padded shapes are kept few."""
    return -(-size // multiple) * multiple


class ByteDropout(torch.nn.Module):
    """Dropout with `p` rounded to 256ths, which takes eight decisions from each random number."""

    def __init__(self, p: float) -> None:
        super().__init__()
        self._threshold = round(p * 256)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if not self.training or not self._threshold:
            return inputs
        draws = torch.empty(-(-inputs.numel() // 8), dtype=torch.int64, device=inputs.device).random_(-(2**63), None)
        keep = draws.view(torch.uint8)[: inputs.numel()].view(inputs.shape) >= self._threshold
        return inputs * keep.to(inputs.dtype).mul_(256 / (256 - self._threshold))
