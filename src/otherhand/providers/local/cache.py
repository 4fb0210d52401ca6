"""The attention cache. Transformers' own copies all that it holds at each token, which costs more than the model."""

from typing import Any

import torch
from transformers import DynamicCache, DynamicLayer

_SPARE_TOKENS = 32


class RoomyLayer(DynamicLayer):  # type: ignore[misc]  # transformers is not type-checked
    """Its keys and values are the starts of longer buffers, and are copied only when those are full."""

    keys: torch.Tensor
    values: torch.Tensor
    _buffers: tuple[torch.Tensor, ...] = ()

    def update(self, keys: torch.Tensor, values: torch.Tensor, *args: Any, **options: Any) -> Any:
        if not self.is_initialized:
            return super().update(keys, values, *args, **options)
        held = self.keys.shape[-2]
        end = held + keys.shape[-2]
        # Dropping or repeating rows replaces the keys with a tensor of their own.
        if not self._buffers or self._buffers[0].data_ptr() != self.keys.data_ptr() or self._buffers[0].shape[-2] < end:
            room = (0, 0, 0, end - held + _SPARE_TOKENS)
            self._buffers = tuple(torch.nn.functional.pad(old, room) for old in (self.keys, self.values))
        for buffer, new in zip(self._buffers, (keys, values), strict=True):
            buffer[..., held:end, :] = new
        self.keys, self.values = (buffer[..., :end, :] for buffer in self._buffers)
        return self.keys, self.values


def empty_cache(config: Any) -> Any:
    cache = DynamicCache(config=config)
    cache.layers = [RoomyLayer() if type(layer) is DynamicLayer else layer for layer in cache.layers]
    return cache
