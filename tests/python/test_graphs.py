"""Seeded random programs, with views and in-place ops, against PyTorch."""

import random

from tensor_checks import INPUTS, assert_same, gradients

import luatorch

# Every value is a 4x4 matrix, so any step can follow any other.
VALUES = [
    "{a} + {b}", "{a} * {b}", "{a} - 0.5 * {b}", "{a} / ({b} ** 2 + 1)", "{a}.tanh()", "{a}.sin()",
    "{a}.sigmoid()", "{a} @ {b} / 4", "{a}.softmax(1)", "{a} * {b}.mean(0)", "{a} + {b}[1, 2]",
    "{a}.cumsum(0)", "{a}.where(mask, {b})", "{a}[order]", "torch.cat([{a}[:1], {b}[1:]])",
    "{a}.clone()", "{a}.t()", "{a}[:]", "{a}.unsqueeze(0)[0]", "{a}.t().unflatten(0, (1, 4))[0]",
    "{a}.detach()",
]  # fmt: skip
CHANGES = [
    "{a}.mul_(1.5)", "{a}.add_({b} * 1)", "{a}.mul_({b}.cos())", "{a}.tanh_()", "{a}[1].zero_()",
    "{a}[:, 2] = {b}[0] * 1", "{a}[mask] = 0.25", "{a}[1:3, ::2] *= 2", "{a}.diagonal().sin_()",
    "{a}[order[:2]] = {b}[2:] * 1", "{a}.t()[0].copy_({b}.sum(1))", "{a}[:2].sub_({b}[3] * 1)",
    "{a}.index_add_(0, order, {b} * 1)", "{a}.masked_fill_(mask, 1)",
]  # fmt: skip


def program(seed):
    choose, names, lines = random.Random(seed).choice, ["v0", "v1", "v2"], []
    for _ in range(9):
        template = choose(choose([VALUES, VALUES, CHANGES]))
        line = template.format(a=choose(names), b=choose(names))
        if template in VALUES:
            names.append(f"v{len(names)}")
            line = f"{names[-1]} = {line}"
        lines.append(line)
    return "\n".join(lines), names


def run(torch, source, names):
    leaves = [
        torch.tensor(INPUTS[name].T @ INPUTS["unit"] / 3, requires_grad=True) for name in "xy"
    ]
    scope = {
        "torch": torch,
        "v0": leaves[0] * 1,
        "v1": (leaves[1] * 1).repeat(2, 2)[1:5, 2:6],
        "v2": torch.ones(4, 4, dtype=torch.float64),
        "mask": torch.tensor(INPUTS["mask"][[0, 1, 2, 0]]),
        "order": torch.tensor([2, 0, 3, 0]),
    }
    exec(source, scope)
    results = [scope[name] for name in names]
    try:
        return results, gradients(torch, results, leaves)
    except RuntimeError as error:
        assert "modified by an inplace operation" in str(error)
        return results, None


def test_random_programs_give_pytorchs_values_gradients_and_refusals(pytorch):
    compared = 0
    for seed in range(200):
        source, names = program(seed)
        ours, theirs = run(luatorch, source, names), run(pytorch, source, names)
        assert_same(ours[0], theirs[0])
        assert ours[1] is not None or theirs[1] is None, source
        if theirs[1] is not None:
            assert_same(ours[1], theirs[1])
            compared += 1
    assert compared > 100
