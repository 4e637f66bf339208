"""Data sets, samplers and the loader."""

import collections

import numpy as np
import pytest

import luatorch
from luatorch.utils import data

Point = collections.namedtuple("Point", "x name")
LOADERS = [
    "DataLoader(pairs, 2)",
    "DataLoader(pairs, 2, drop_last=True, pin_memory=False, timeout=0)",
    "DataLoader(pairs, sampler=[3, -1])",
    "DataLoader(pairs, batch_sampler=[[4, 0], [1]])",
    "DataLoader(pairs + Subset(pairs, [4, 1]), 4)",
    "DataLoader(pairs, 3, collate_fn=len)",
    "DataLoader([(i, i / 2, i > 1, np.float32(i), np.ones(2) * i, str(i)) for i in range(3)], 2)",
    "DataLoader([{'a': [i, -i], 'b': Point(i, 'p')} for i in range(3)], 3)",
    "DataLoader([(np.arange(2), 1, 'a', {'b': np.int32(2)})], None)",
    "DataLoader(type('S', (IterableDataset,), {'__iter__': lambda _: iter(range(5))})(), 2)",
]


@pytest.mark.parametrize("expression", LOADERS)
def test_batches_are_pytorchs(pytorch, expression):
    def batches(torch):
        pairs = torch.utils.data.TensorDataset(torch.arange(10.0).view(5, 2), torch.arange(5))
        loader = eval(
            expression, vars(torch.utils.data) | {"pairs": pairs, "np": np, "Point": Point}
        )
        return repr([*loader]), "Iterable" in expression or len(loader)

    assert batches(luatorch) == batches(pytorch)


def test_each_pass_is_a_new_shuffle_that_a_seed_repeats():
    def passes(**options):
        loader = data.DataLoader(range(20), 6, shuffle=True, **options)
        return [luatorch.cat(list(loader)).tolist() for _ in range(2)]

    luatorch.manual_seed(1)
    first, second = passes()
    assert first != second
    assert sorted(first) == sorted(second) == list(range(20))
    assert passes(generator=luatorch.Generator().manual_seed(1)) == [first, second]


def test_random_samplers_draw_what_they_promise():
    luatorch.manual_seed(2)
    assert sorted(data.SubsetRandomSampler([7, 3, 5])) == [3, 5, 7]
    assert sorted(collections.Counter(data.RandomSampler("abc", num_samples=7)).values()) == [
        2,
        2,
        3,
    ]
    assert len(set(data.RandomSampler(range(50), replacement=True))) < 50
    counts = collections.Counter(data.WeightedRandomSampler([1, 0, 3], 2000))
    assert (counts[1], counts[2]) == (0, pytest.approx(1500, abs=80))


@pytest.mark.parametrize(("lengths", "sizes"), [([7, 4], [7, 4]), ([0.3, 0.3, 0.4], [4, 3, 4])])
def test_a_split_uses_each_sample_once(lengths, sizes):
    parts = data.random_split(range(11), lengths)
    assert [len(part) for part in parts] == sizes
    assert sorted(x for part in parts for x in part) == list(range(11))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: data.random_split(range(3), [1, 1]), ValueError, "Sum of input lengths"),
        (lambda: data.DataLoader([1], 0), ValueError, "batch_size=0"),
        (lambda: data.DataLoader([1], shuffle=True, sampler=[0]), ValueError, "mutually exclusive"),
        (lambda: data.DataLoader([1], shufle=True), TypeError, "'shufle'"),
        (lambda: data.default_collate([[1], [1, 2]]), RuntimeError, "equal size"),
        (lambda: data.default_collate([None]), TypeError, "NoneType"),
        (lambda: data.TensorDataset(luatorch.ones(1), luatorch.ones(2)), AssertionError, "1, 2"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
