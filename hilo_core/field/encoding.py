"""The progressive high-frequency encoding of signed distance: equations 3 to 5 of the paper."""

import math

import torch
from torch import Tensor


def band_weights(bands: int, beta: float, device: torch.device | None = None) -> Tensor:
    """Each band's weight (bands,). Band k opens along half a cosine as `beta` goes from k to k + 1."""
    return (1 - torch.cos(math.pi * (beta - torch.arange(bands, device=device)).clamp(0, 1))) / 2


def encode_distance(distance: Tensor, bands: int, beta: float, held: bool = False) -> Tensor:
    """Distances (..., 1) in float32 as themselves, their weighted sines and their cosines, (..., 1 + 2 * bands).

    If `held`, each band stays constant beyond one period from the body. Else the finest ones ripple loose clothes.
    """
    angles = distance * (math.pi * 2.0 ** torch.arange(bands, device=distance.device))
    if held:
        angles = angles.clamp(-2 * math.pi, 2 * math.pi)
    weights = band_weights(bands, beta, distance.device)
    return torch.cat([distance, weights * angles.sin(), weights * angles.cos()], -1)
