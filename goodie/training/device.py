"""Choosing the device, without ever falling back to the CPU in silence."""

import re

import torch

from goodie import torch_build
from goodie.errors import UserError, is_out_of_memory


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
            + ("" if cards else _advice())
        )
    device = torch.device("cuda", int(wanted[1] or 0))
    try:  # a build that has no kernels for a card still lists it
        torch.ones(1, device=device).add_(1).item()
    except RuntimeError as error:
        if is_out_of_memory(error):  # the card is only busy, so a job is retried
            raise MemoryError(f"{device} has no memory free.") from error
        cause = str(error).partition("\n")[0].rstrip(".")
        message = f"torch {torch.__version__} can't compute on {device}: {cause}."
        raise UserError(message + _advice()) from None
    return device


def _advice() -> str:
    """Which build to install, if the driver shows cards that need another one."""
    build = torch_build.suitable() if torch_build.cards() else None
    if build in (None, torch_build.named(torch.version.cuda)):
        return ""
    pin = f"torch=={torch.__version__.partition('+')[0]}"
    words = " ".join(torch_build.attempts(pin, str(build))[-1][:3])
    return (
        f" These cards need torch's {build} build: run `GOODIE_TORCH={build} ./reproduce …` in a "
        f"checkout, or else `pip install --force-reinstall {words}`. "
        "For an image or a conda environment, see docs/running.md."
    )
