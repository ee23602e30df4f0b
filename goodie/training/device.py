"""Choosing the device, without ever falling back to the CPU in silence."""

import re

import torch

from goodie.errors import UserError


def pick_device(name: str | torch.device) -> torch.device:
    wanted = re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", str(name).lower())
    if wanted is None:
        raise UserError(f"Unknown device '{name}'. Choose from: auto, cpu, cuda, cuda:N.")
    cards = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if wanted[0] == "cpu" or (wanted[0] == "auto" and not cards):
        return torch.device("cpu")
    if int(wanted[1] or 0) >= cards:
        raise UserError(
            f"The device {name} was asked for, but torch {torch.__version__} finds {cards} CUDA "
            "cards. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use --device cpu."
        )
    return torch.device("cuda", int(wanted[1] or 0))
