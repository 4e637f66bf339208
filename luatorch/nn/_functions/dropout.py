"""Dropout, of elements or of whole channels."""

from luatorch._tensor import Tensor
from luatorch.nn._functions.nodes import Map, for_each_rank, require_planes


def require_probability(p: float) -> None:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout probability has to be between 0 and 1, but got {p}")


def _drop(x: Tensor, shape: tuple[int, ...], p: float, training: bool, inplace: bool) -> Tensor:
    require_probability(p)
    if not training or p == 0:
        return x
    mask = x.new_zeros(shape) if p == 1 else x.new_empty(shape).bernoulli_(1 - p).div_(1 - p)
    return x.mul_(mask) if inplace else x * mask


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Zeroes each element with probability `p`, and divides the others by 1 - p."""
    return _drop(input, input._shape, p, training, inplace)


def _channel_dropout(rank: int) -> Map:
    def drop(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
        """Zeroes each channel with probability `p`, and divides the others by 1 - p."""
        if rank == 2:  # It takes any input, and always as a batch.
            kept = input._shape[:2]
        else:
            require_planes(f"dropout{rank}d", input, rank)
            kept = input._shape[:-rank]
        return _drop(input, kept + (1,) * (input.ndim - len(kept)), p, training, inplace)

    return drop


dropout1d, dropout2d, dropout3d = for_each_rank("dropout", _channel_dropout)
