"""A pretend accelerator. Its tensors hold CPU data, and refuse to meet CPU tensors as CUDA's do."""

from contextlib import contextmanager

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

DEVICE = torch.device("meta")  # the one other device that a CPU build can differentiate on
aten = torch.ops.aten
_INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)


_READS = (aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten._unique2, aten.equal)
waits = []  # the calls at which a host would wait for its card: reads, and blocking copies


class MixedDevicesError(Exception):
    pass


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, data):
        layout = (data.shape, data.stride(), data.storage_offset())
        tensor = cls._make_wrapper_subclass(cls, *layout, dtype=data.dtype, device=DEVICE)
        tensor.held = data
        return tensor

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return _dispatch(func, args, dict(kwargs or {}))


def _dispatch(func, args, kwargs):
    given = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    held = {id(one.held): one for one in given if isinstance(one, OnDevice)}
    # CUDA lets scalars cross, and indices into its own tensors, and a copy go either way.
    checked = given
    if func.overloadpacket in _INDEXING and isinstance(args[0], OnDevice):
        checked = [args[0], *(value for value in args[2:] if isinstance(value, torch.Tensor))]
        # But it copies an index to the card first, and counts the entries of a boolean one.
        indices = [index for index in args[1] if index is not None and index.ndim]
        if any(not isinstance(one, OnDevice) or one.dtype == torch.bool for one in indices):
            waits.append(func)
    strays = [one for one in checked if not isinstance(one, OnDevice) and one.ndim]
    if held and strays and func is not aten.copy_.default:
        raise MixedDevicesError(f"{func} got tensors on two devices.")
    target = kwargs.get("device") or (DEVICE if held else None)
    crosses = func is aten._to_copy.default and bool(held) != (target == DEVICE)
    if (held and func.overloadpacket in _READS) or (crosses and not kwargs.get("non_blocking")):
        waits.append(func)
    if kwargs.get("device") == DEVICE:
        kwargs["device"] = torch.device("cpu")
    args, kwargs = tree_map_only(OnDevice, lambda one: one.held, (args, kwargs))
    result = func(*args, **kwargs)
    if target != DEVICE or (func is aten.copy_.default and id(result) not in held):
        return result
    return tree_map_only(
        torch.Tensor, lambda r: held[id(r)] if id(r) in held else OnDevice(r), result
    )


class _Factories(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return _dispatch(func, args, dict(kwargs or {}))


class _Conversions(TorchFunctionMode):
    """torch drops the data of what it converts straight to `meta`, so it goes by the CPU."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if func in (torch.tensor, torch.as_tensor) and kwargs.get("device") == DEVICE:
            return func(*args, **kwargs | {"device": None}).to(DEVICE)
        if args and isinstance(args[0], OnDevice):
            if func is torch.Tensor.new_tensor:
                return func(args[0].held, *args[1:], **kwargs).to(DEVICE)
            if func is torch.Tensor.tolist:
                waits.append(func)
                return args[0].held.tolist()
            if func in (torch.Tensor.__getitem__, torch.Tensor.__setitem__):
                args = (args[0], *tree_map(_on_cpu, args[1:2]), *map(_scalar, args[2:]))
        return func(*args, **kwargs)


def _on_cpu(index):
    return torch.as_tensor(index) if isinstance(index, np.ndarray) else index


def _scalar(value):
    return value if isinstance(value, torch.Tensor) else torch.tensor(value)


@contextmanager
def second_device():
    with _Conversions(), _Factories():
        yield DEVICE
