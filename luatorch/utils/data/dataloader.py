"""Turns a data set into batches of tensors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic, cast

import numpy as np

from luatorch._tensor import Tensor, dtypes
from luatorch._tensor.factories import tensor
from luatorch._tensor.joining import stack
from luatorch.utils.data.dataset import Dataset, IterableDataset, Sample, TensorDataset
from luatorch.utils.data.sampler import BatchSampler, RandomSampler, SequentialSampler

_WORKER_OPTIONS = frozenset(
    (
        "timeout",
        "worker_init_fn",
        "multiprocessing_context",
        "prefetch_factor",
        "persistent_workers",
        "pin_memory_device",
        "in_order",
    )
)


def default_collate(batch: Sequence[Any]) -> Any:
    """Stacks tensors, arrays and numbers, inside any nesting of lists, tuples and dicts."""
    first = batch[0]
    if isinstance(first, str | bytes):
        return batch
    if isinstance(first, Tensor):
        return stack(list(batch))
    if isinstance(first, np.ndarray):
        return stack([Tensor._wrap(array) for array in batch])
    if isinstance(first, np.generic):
        return Tensor._wrap(np.array(batch))
    if isinstance(first, int | float):
        return tensor(batch, dtype=dtypes.float64 if isinstance(first, float) else None)
    if isinstance(first, Mapping):
        return {key: default_collate([sample[key] for sample in batch]) for key in first}
    if not isinstance(first, Sequence):
        raise TypeError(
            "default_collate: batch must contain tensors, numpy arrays, numbers, dicts or lists; "
            f"found {type(first)}"
        )
    if any(len(sample) != len(first) for sample in batch):
        raise RuntimeError("each element in list of batch should be of equal size")
    return getattr(first, "_make", list)(map(default_collate, zip(*batch, strict=True)))


def _with_tensors(sample: Any) -> Any:
    """One sample, with tensors for its numeric arrays."""
    if isinstance(sample, np.ndarray | np.generic) and sample.dtype.kind in "biuf":
        return Tensor._wrap(sample)
    if isinstance(sample, Mapping):
        return {key: _with_tensors(value) for key, value in sample.items()}
    if isinstance(sample, list | tuple):
        return getattr(sample, "_make", list)(map(_with_tensors, sample))
    return sample


class DataLoader(Generic[Sample]):
    """Iterates over batches, or with `batch_size=None` over single samples.

    Samples are read in the calling thread. The options for worker processes and pinned memory are
    accepted, and change nothing.
    """

    def __init__(
        self,
        dataset: Dataset[Sample] | Sequence[Sample],
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        batch_sampler: Any = None,
        num_workers: int = 0,
        collate_fn: Callable[..., Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        *,
        generator: Any = None,
        **worker_options: Any,
    ) -> None:
        if unknown := worker_options.keys() - _WORKER_OPTIONS:
            raise TypeError(f"DataLoader got an unexpected keyword argument {min(unknown)!r}")
        self.dataset = cast(Any, dataset)
        self._streams = isinstance(dataset, IterableDataset)
        ordered = bool(shuffle) + (sampler is not None) + (batch_sampler is not None)
        if self._streams and ordered:
            raise ValueError("an IterableDataset takes no shuffle, sampler or batch_sampler option")
        if ordered > 1:
            raise ValueError("shuffle, sampler and batch_sampler are mutually exclusive options")
        if batch_sampler is not None and (batch_size != 1 or drop_last):
            raise ValueError("batch_sampler is mutually exclusive with batch_size and drop_last")
        if shuffle:
            sampler = RandomSampler(self.dataset, generator=generator)
        elif sampler is None:
            sampler = dataset if self._streams else SequentialSampler(self.dataset)
        if batch_sampler is not None:
            batch_size = None
        elif batch_size is not None:
            batch_sampler = BatchSampler(sampler, batch_size, drop_last)
        self.sampler, self.batch_sampler = sampler, batch_sampler
        self.batch_size, self.drop_last, self.generator = batch_size, drop_last, generator
        self.num_workers, self.pin_memory = num_workers, pin_memory
        self.collate_fn = collate_fn or (
            _with_tensors if batch_sampler is None else default_collate
        )

    def _batch(self, keys: Any) -> Any:
        if self._streams:  # The keys are the samples.
            return self.collate_fn(keys)
        if self.batch_sampler is None:
            return self.collate_fn(self.dataset[keys])
        if type(self.dataset) is TensorDataset and self.collate_fn is default_collate:
            return list(self.dataset[tensor([int(key) for key in keys])])
        return self.collate_fn([self.dataset[key] for key in keys])

    @property
    def _order(self) -> Any:
        return self.sampler if self.batch_sampler is None else self.batch_sampler

    def __iter__(self) -> Iterator[Any]:
        return map(self._batch, self._order)

    def __len__(self) -> int:
        return len(self._order)
