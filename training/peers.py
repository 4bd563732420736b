"""Shares each step among the processes that `torchrun` starts. Without it, there is one."""

import atexit
import os
from dataclasses import dataclass

import torch

# Its functions take the process group of the moment as a default argument. Left for the first optimiser to import, they
# would keep ours alive, and Gloo's threads would then abort the process if they were still busy as Python shuts down.
import torch.distributed.nn
from torch import Tensor, distributed

from hilo_core.devices import pick_device


@dataclass(frozen=True)
class Peers:
    device: torch.device
    rank: int = 0
    count: int = 1

    def average(self, tensors: list[Tensor]) -> None:
        """Replace each tensor by its mean over the processes."""
        if self.count > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            distributed.all_reduce(flat)
            for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors])):
                tensor.copy_(total.view(tensor.shape) / self.count)


def join_peers(device_name: str) -> Peers:
    device = pick_device(device_name)
    if "LOCAL_RANK" not in os.environ:
        return Peers(device)
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    if not distributed.is_initialized():
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
        atexit.register(distributed.destroy_process_group)
    return Peers(device, distributed.get_rank(), distributed.get_world_size())
