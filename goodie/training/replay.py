"""CUDA graphs. On most datasets, launching an epoch's kernels takes longer than running them."""

from collections.abc import Callable, Iterator
from functools import cache

import torch

_stream = cache(torch.cuda.Stream)  # one for each card, since cuBLAS keeps memory for every stream


def replays(work: Callable[[], None], device: torch.device) -> Iterator[None]:
    """Does `work` before each yield: once as it is, and then from a recording of its kernels.

    So it must launch the same ones every time, read nothing on the host, and write in place.
    """
    work()  # this sends its constants to the card
    yield
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.device(device), torch.cuda.graph(graph, stream=_stream(device)):
        work()
    # Recording resets the random state on its own stream, which could land after a replay set it.
    torch.cuda.synchronize(device)
    while True:
        graph.replay()
        yield
