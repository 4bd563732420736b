"""Chooses where the networks run and in what precision, and copes with a device's small memory."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from .errors import HiloError

_SMALLEST_CHUNK = 64


def pick_device(name: str = "auto") -> torch.device:
    """The named device, or for "auto" the first of CUDA, MPS and the CPU that works."""
    if name == "auto":
        return torch.device(next(filter(_works, ("cuda", "mps", "cpu"))))
    if not _works(name):
        raise HiloError(f"There is no {name} device that this build of torch can use; choose the device auto or cpu.")
    return torch.device(name)


def _works(name: str) -> bool:
    """torch also lists a GPU that is too old for its build, or full, so a sum is tried on it."""
    try:
        return torch.get_device_module(name).is_available() and bool(torch.ones(1, device=name) + 1)
    except RuntimeError:
        return False


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it, unless `HILO_FLOAT32` is 1. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native and os.environ.get("HILO_FLOAT32") != "1" else torch.float32


def fast_math(device: torch.device) -> torch.autocast:
    """A context in which layers compute in `fast_dtype`."""
    return torch.autocast(device.type, torch.bfloat16, enabled=fast_dtype(device) == torch.bfloat16)


def in_chunks(function: Callable[..., Tensor], size: int, *inputs: Tensor) -> Tensor:
    """`function(*inputs)`, for `size` rows at a time, or for fewer if the device runs out of memory."""
    results, start = [], 0
    while start < len(inputs[0]):
        try:
            results.append(function(*(rows[start : start + size] for rows in inputs)))
            start += size
        except RuntimeError as error:
            if not _is_out_of_memory(error) or size <= _SMALLEST_CHUNK:
                raise
            size //= 2
    return torch.cat(results) if results else function(*inputs)


@contextmanager
def memory_advice() -> Iterator[None]:
    """A context, or decorator, in which a GPU's lack of memory becomes a `HiloError` that says what to do."""
    try:
        yield
    except RuntimeError as error:
        if not _is_out_of_memory(error):
            raise
        raise HiloError(
            "The GPU ran out of memory; close other programs that use it, or choose a lower quality or the device cpu."
        ) from error


def _is_out_of_memory(error: RuntimeError) -> bool:
    """MPS and CUDA's libraries raise a plain RuntimeError, so only the text tells."""
    return "out of memory" in str(error) or "ALLOC_FAILED" in str(error)
