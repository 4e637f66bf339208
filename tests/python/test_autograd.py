"""The engine. Each test runs on PyTorch too, where it is installed, to show what is expected."""

import gc
import threading
import weakref

import pytest

import luatorch
from luatorch._lua.autograd import declared


@pytest.fixture(params=["luatorch", "torch"])
def torch(request):
    return pytest.importorskip(request.param)


@pytest.fixture
def x(torch):
    return torch.tensor([1.0, 2.0, 3.0], requires_grad=True)


def test_gradients_accumulate_and_sum_over_broadcast_dimensions(torch, x):
    row = torch.ones(1, 3, requires_grad=True)
    for _ in range(2):
        (torch.ones(2, 3) * x + row).sum().backward()
    assert x.grad.tolist() == [4, 4, 4]
    assert row.grad.tolist() == [[4, 4, 4]]


def test_each_leaf_owns_its_gradient(torch, x):
    y, seed = torch.ones(3, requires_grad=True), torch.ones(3)
    (x + y).backward(seed)
    x.grad.zero_()
    assert y.grad.tolist() == seed.tolist() == [1, 1, 1]


def test_only_leaves_keep_their_gradient(x):
    copy = x.double()
    kept = copy * 2
    kept.retain_grad()
    kept.mul_(3).sum().backward()
    assert (x.is_leaf, copy.is_leaf, x.grad_fn, copy.grad_fn.name()) == (
        True, False, None, "ToCopyBackward0",
    )  # fmt: skip
    assert (x.grad.dtype, x.grad.tolist(), kept.grad.tolist()) == (x.dtype, [6] * 3, [1] * 3)
    with pytest.warns(UserWarning, match="not a leaf"):
        assert copy.grad is None


def test_hooks_see_and_replace_gradients(x):
    seen, y = [], x * 2
    y.register_hook(lambda gradient: seen.append(gradient.tolist()))
    y.register_hook(lambda gradient: gradient * 10)
    handle = x.register_hook(lambda gradient: gradient + 1)
    (y + y).sum().backward(retain_graph=True)
    assert (seen, x.grad.tolist()) == ([[2, 2, 2]], [41] * 3)
    handle.remove()
    y.register_hook(lambda gradient: gradient[:1])
    with pytest.raises(RuntimeError, match="changed the size"):
        y.sum().backward()


def test_detach_shares_memory_and_versions(x):
    y = x.exp()
    cut = y.detach()
    cut.zero_()
    assert (cut.requires_grad, y.tolist(), y._version) == (False, [0, 0, 0], 1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_detach_in_place_leaves_built_graphs_intact(x):
    b = x * 2
    c = b * 2
    b.detach_()
    c.sum().backward()
    assert (x.grad.tolist(), b.is_leaf, b.requires_grad) == ([4, 4, 4], True, False)


def test_assignment_is_differentiated(torch):
    x = torch.autograd.Variable(torch.Tensor([[1, 2, 3], [4, 5, 6]]), requires_grad=True)
    m = 1 * x
    m[m > 4] = 0
    m.pow(2).backward(torch.ones(2, 3))
    assert x.grad.tolist() == [[2, 4, 6], [8, 0, 0]]


def test_a_view_follows_a_later_change_of_its_base(torch, x):
    base = torch.zeros(3)
    windows = base.unfold(0, 2, 1)
    base += x
    assert windows.requires_grad
    windows.sum().backward()
    assert x.grad.tolist() == [1, 2, 1]


def test_leaves_change_without_grad_or_through_data(torch, x):
    x.square().sum().backward()
    with torch.no_grad():
        x -= x.grad
        x[0] = 5
    x.data.mul_(2)
    assert (x.tolist(), x.is_leaf, x.requires_grad) == ([10, -4, -6], True, True)
    x.data = torch.zeros(2, dtype=torch.float64)
    assert (x.shape, x.dtype) == ((2,), torch.float64)


def test_modes_nest_decorate_and_belong_to_one_thread(torch, x):
    @torch.no_grad()
    def modes():
        yield torch.is_grad_enabled()
        yield torch.enable_grad()(torch.is_grad_enabled)()

    assert [(mode, torch.is_grad_enabled()) for mode in modes()] == [(False, True), (True, True)]
    elsewhere = []
    with torch.set_grad_enabled(False):
        thread = threading.Thread(target=lambda: elsewhere.append((x * 2).requires_grad))
        thread.start()
        thread.join()
        assert not (x * 2).requires_grad
    assert elsewhere == [True]
    assert not torch.no_grad(lambda: x * 2)().requires_grad
    assert torch.is_grad_enabled()


def test_grad_leaves_dot_grad_alone_and_skips_what_it_does_not_need(torch, x):
    y, unused = x.exp(), torch.ones(1, requires_grad=True)
    z = (y * 3).sum()
    y.detach().zero_()
    gradient, none = torch.autograd.grad(z, [y, unused], allow_unused=True)
    assert (gradient.tolist(), none, x.grad) == ([3, 3, 3], None, None)


def test_backward_into_chosen_inputs(torch, x):
    y = torch.ones(3, requires_grad=True)
    (x * y).sum().backward(inputs=[y])
    assert (x.grad, y.grad.tolist()) == (None, [1, 2, 3])


def test_higher_derivatives(torch, x):
    y = (x**4).sum()
    for _ in range(3):
        y = torch.autograd.grad(y.sum(), x, create_graph=True)[0]
    assert y.tolist() == [24, 48, 72]


REFUSED = {
    "(x * 2).requires_grad_(False)": r"detach\(\)",
    "x.detach().sum().backward()": "does not require grad",
    "(x * 2).backward()": "scalar outputs",
    "(x * 2).backward(torch.ones(2))": "Mismatch in shape",
    "y = (x * 2).sum(); y.backward(); y.backward()": "a second time",
    "x.add_(1)": "^a leaf Variable",
    "x[0] = 1": "a view of a leaf Variable",
    "y = x * 1; z = y * y; y[0] = 0; z.sum().backward()": "modified by an inplace",
    "i = torch.tensor([0]); y = x[i]; i += 1; y.backward()": "modified by an inplace",
    "y = x * 1; torch.no_grad()(y.view)(3).mul_(2)": "created in no_grad mode",
    "(x * 1)[0].detach_()": "views in-place",
    "x.numpy()": r"detach\(\)",
    "x.grad = torch.ones(2)": "assign",
    "x.detach().register_hook(print)": "doesn't require gradient",
    "x.detach().retain_grad()": "requires_grad=False",
    "torch.autograd.grad(x.sum(), torch.ones(1, requires_grad=True))": "allow_unused",
    "torch.add(x, x, out=torch.empty(3))": "out=",
    "x.resize_(5)": "cannot resize",
}


@pytest.mark.parametrize(("code", "message"), REFUSED.items())
def test_refusals(torch, x, code, message):
    with pytest.raises(RuntimeError, match=message):
        exec(code, {"torch": torch, "x": x})


def test_a_function_with_several_inputs_and_results(torch, x):
    class Powers(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, scale):
            square, signs = x * x * scale, x.sign()
            ctx.scale = scale
            ctx.save_for_backward(x, square)
            ctx.mark_non_differentiable(signs)
            assert not square.requires_grad
            return square, square * x, signs, "text"

        @staticmethod
        def backward(ctx, first, second, *_):
            x, square = ctx.saved_tensors
            assert ctx.needs_input_grad == (True, False)
            return first * 2 * ctx.scale * x + second * 3 * square, None

    square, _, signs, text = Powers.apply(x, 2)
    assert (square.grad_fn.name(), signs.requires_grad, text) == ("PowersBackward", False, "text")
    square.sum().backward()
    assert x.grad.tolist() == [4, 8, 12]
    for check in (torch.autograd.gradcheck, torch.autograd.gradgradcheck):
        assert check(lambda x: Powers.apply(x, 2)[:2], x.detach().double().requires_grad_())


def test_a_function_may_return_or_change_its_input(torch, x):
    class Reverse(torch.autograd.Function):
        forward = staticmethod(lambda x, scale=1: x)
        setup_context = staticmethod(lambda ctx, inputs, output: setattr(ctx, "scale", inputs[1]))
        backward = staticmethod(lambda ctx, gradient: (-gradient * ctx.scale, None))

    class Double(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.mark_dirty(x)
            return x.mul_(2)

        backward = staticmethod(lambda ctx, gradient: gradient * 2)

    y = Reverse.apply(x, scale=5) * 1
    Double.apply(y[1:])
    y.sum().backward()
    assert (x.is_leaf, y.tolist(), x.grad.tolist()) == (True, [1, 4, 6], [-5, -10, -10])
    with pytest.raises(RuntimeError, match="view"):
        Reverse.apply(x * 1).add_(1)


@pytest.mark.parametrize(
    ("backward", "message"),
    [
        (lambda ctx, g: g * 3, "Jacobian mismatch"),
        (lambda ctx, g: (g, g), "incorrect number of gradients"),
        (lambda ctx, g: g[:2], "invalid gradient"),
    ],
)
def test_a_wrong_backward_is_caught(torch, x, backward, message):
    members = {"forward": staticmethod(lambda ctx, x: x * 2), "backward": staticmethod(backward)}
    wrong = type("Wrong", (torch.autograd.Function,), members)
    with pytest.raises(RuntimeError, match=message):
        torch.autograd.gradcheck(wrong.apply, x.detach().double().requires_grad_())


def test_a_function_marked_once_differentiable_refuses_a_second_derivative():
    class Square(luatorch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return x * x

        @staticmethod
        @luatorch.autograd.once_differentiable
        def backward(ctx, gradient):
            return gradient * 2 * ctx.saved_tensors[0]

    x = luatorch.tensor(3.0, requires_grad=True)
    (slope,) = luatorch.autograd.grad(Square.apply(x), x, create_graph=True)
    assert slope.item() == 6
    with pytest.raises(RuntimeError, match="differentiate twice"):
        (slope + x).backward()


def test_a_long_chain_runs_and_is_freed_without_recursion():
    y = x = luatorch.ones(1, requires_grad=True)
    for _ in range(100_000):
        y = y + 1
    y.backward()
    assert x.grad.item() == 1
    reference = weakref.ref(x)
    del x, y
    assert reference() is None


@pytest.mark.parametrize(
    "step",
    [
        "y.exp()",
        "y.relu_()",
        "y[1:].mul_(y[:2])",
        "y.softmax(0)",
        "y.norm()",
        "y.chunk(2)[0]",
        "y * y",
    ],
)
def test_activations_are_freed_without_the_cycle_collector(step):
    y = luatorch.ones(3, requires_grad=True) * 2
    y.retain_grad()
    gc.disable()
    try:
        result = eval(step, {"y": y})
        references = [weakref.ref(value) for value in (y, result, result.grad_fn)]
        del y, result
        assert [reference() for reference in references] == [None] * 3
    finally:
        gc.enable()


def test_backward_frees_what_was_saved():
    y = luatorch.ones(3, requires_grad=True) * 2
    loss, reference = y.sin().sum(), weakref.ref(y)
    del y
    assert reference() is not None
    loss.backward()
    assert reference() is None


def test_every_differentiable_declaration_reaches_variables():
    for name, op in declared.OPS.items():
        for style in op.styles:
            assert "return wrapper" in declared.generate(style, name)[0]
