"""A custom layer that chooses by a free size converts with every choice right, or not at all."""

import importlib.util
import itertools

import numpy as np
import pytest

import luatorch

onnxruntime = pytest.importorskip("onnxruntime")
pytest.importorskip("torch")

NUMBERS = itertools.count()


def layer(author, body, around="%s"):
    """A model whose second layer has this forward pass, of `x` with `n` samples."""
    name = f"Choosy{next(NUMBERS)}"
    author.execute(f"""
        local function helper(size) return size > 40 and 2 or 3 end
        local function forward(self, x) local n = x:size(1) {body} end
        define('{name}', forward)
    """)
    model = around % f"nn.{name}()"
    return author.eval(f"nn.Sequential():add(nn.Identity()):add({model}):float()")


def in_lua(model, x):
    return model.clone().forward(luatorch.from_numpy(x)).numpy()


@pytest.mark.parametrize(
    "body",
    [
        *(
            f"return x * ({test} and 2 or 3)"
            for test in (
                *("n == 1", "n > 8", "n >= 1000", "n == 37", "n ~= 100", "n * n > 5000"),
                *("1 / n < 0.01", "2 ^ n > 1e9", "n % 16 == 11", "x:nElement() > 300"),
                *("n > 10 and n < 13", "n > 20 and n % 7 == 3", "({[24] = true})[n]"),
                *("({1, 1, 1, 1, 1, 1, 1})[n]", "x:isSize(torch.LongStorage({50, 3}))"),
                *("math.log(n) > 5", "math.abs(n - 90) < 2", "#x:split(32) > 1"),
            )
        ),
        "return x * math.min(n, 64)",
        "return x * math.max(n, 64)",
        "return x * math.ceil(n / 100)",
        "return x * (1 + math.floor(n / 100))",
        "return x * (n - n % 50)",
        "local k = 1 for _ = 30, n do k = 2 end return x * k",
        "local k = 1 for i = 1, n do k = i == 70 and 2 or k end return x * k",
        "local k = 1 while n > 60 do n, k = n - 60, k + 1 end return x * k",
        "return x * helper(n)",
        "return x * select(2, pcall(helper, n))",
        "return x * coroutine.wrap(helper)(n)",
        "return x * (function() return n > 40 and 2 or 3 end)()",
        "return x * (tostring(n) == '12' and 2 or 3)",
        "return x * (1 + bit.rshift(n, 6))",
        "return x * (n > 2 ^ 40 and 2 or 3)",
    ],
)
def test_another_way_for_some_batches_needs_a_fixed_one(author, tmp_path, body):
    model, path, x = layer(author, body), tmp_path / "net.onnx", np.ones((2, 3), "f")
    message = r"[Ll]ayer 2 \(nn.Choosy\d+\) chooses by a free size at .*:\d+.* try --fixed-batch"
    with pytest.raises(luatorch.ConversionError, match=message):
        luatorch.to_onnx(model, path, x)
    assert not path.exists()
    luatorch.to_onnx(model, path, x, fixed_batch=True)
    [output] = onnxruntime.InferenceSession(path).run(None, {"input": x})
    assert np.array_equal(output, in_lua(model, x))


@pytest.mark.parametrize(
    "body",
    [
        "return x.new(x:size()):fill(n):gt(8):typeAs(x):add(x)",
        "return x.new(x:size()):fill(n):clamp(20, 30):add(x)",
        "return x.new({n, n, n}):gt(8):typeAs(x):view(1, 3):expandAs(x) + x",
        "return x + torch.range(1, n):typeAs(x):gt(8):typeAs(x):view(n, 1):expandAs(x)",
        "return x * torch.range(1, n):gt(8):sum()",
        "return x * torch.ones(n):sum(1):gt(8)[1]",
        "local t = torch.LongTensor(1) t[1] = n return x * t:div(10)[1]",
        "return x * torch.ones(n, n):triu(8):sum()",
        "return x * torch.LongTensor(1):fill(n / 10)[1]",
        "return x:narrow(2, 1, 1 + n / 10) * 2",
        "return x * torch.Tensor({1, 2, 3})[1 + n / 10]",
        "return x * #tostring(n)",
        "return x * tostring(n):len()",
    ],
)
def test_a_choice_that_is_made_outside_lua_is_followed_or_refused(author, tmp_path, body):
    model, path, x = layer(author, body), tmp_path / "net.onnx", np.ones((25, 3), "f")
    try:
        luatorch.to_onnx(model, path, x[:2])
    except luatorch.ConversionError as error:
        assert "nn.Choosy" in str(error) and "--fixed-batch" in str(error)
    else:
        [output] = onnxruntime.InferenceSession(path).run(None, {"input": x})
        assert np.array_equal(output, in_lua(model, x))


@pytest.mark.parametrize(
    ("test", "around"),
    [
        ("h > 100", "%s"),
        ("w < 4", "%s"),
        ("h == w", "%s"),
        ("h * w > 4096", "%s"),
        ("h * w == 23 * 29", "%s"),
        ("h > 30 and w > 50 and n > 5", "%s"),
        ("h > 20", "nn.Sequential():add(nn.SpatialMaxPooling(4, 4)):add(%s)"),
    ],
)
def test_another_way_for_some_images_needs_a_fixed_size(author, test, around):
    body = f"local h, w = x:size(3), x:size(4) return x * ({test} and 2 or 3)"
    model = layer(author, body, around)
    with pytest.raises(luatorch.ConversionError, match=r"chooses by .* dimensions 3 and 4"):
        luatorch.to_pytorch(model, np.ones((2, 1, 8, 17), "f"), free=(3, 4))


@pytest.mark.parametrize(
    "body",
    [
        "assert(n > 0 and x:dim() == 2) return x * 2",
        "assert(n <= 64, 'too many') return x * 2",
        "if n > 16 then return x + x end return x * 2",
        "if self.n ~= n then self.n, self.y = n, x.new(n, 3) end return self.y:mul(x, 2)",
        "self.ys = self.ys or {} self.ys[n] = self.ys[n] or x.new() return self.ys[n]:mul(x, 2)",
        "if os.clock() < 0 then return x end return x * 2",
        "return x * math.max(n, 1) / n * 2",
    ],
)
def test_a_choice_that_changes_nothing_converts(author, tmp_path, body):
    path, x = tmp_path / "net.onnx", np.ones((50, 3), "f")
    luatorch.to_onnx(layer(author, body), path, x[:2])
    [output] = onnxruntime.InferenceSession(path).run(None, {"input": x})
    assert np.allclose(output, 2 * x)


def test_a_layer_that_stays_in_lua_may_choose(author):
    import torch

    model = layer(author, "return x * x:max() * (n > 2 ^ 40 and 2 or 3)")
    net = luatorch.to_pytorch(model, np.ones((2, 3), "f"), wrap=True)
    assert net(torch.ones(5, 3)).tolist() == [[3] * 3] * 5


def test_a_stored_method_is_watched(saved, command, tmp_path):
    method = "function(_, x) return x * (x:size(1) > 8 and 2 or 3) end"
    source = saved(f"return with(nn.Dropout(), 'updateOutput', {method})")
    options = "convert", source, tmp_path / "net.py", "--input-shape=2x1", "--bytecode"
    status, _, errors = command(*options)
    assert status == 1 and "The model chooses by a free size" in errors


def test_a_confined_method_keeps_its_rights_and_no_more(author, tmp_path):
    author.execute(
        """
        local inner = nn.Sequential():add(nn.MulConstant(2))
        function inner:updateOutput(x)
          return self.modules[1]:updateOutput(x) * (pcall(function() io.type(1) end) and 5 or 1)
        end
        torch.save(..., inner)
        """,
        str(tmp_path / "net.t7"),
    )
    model, x = author.eval("torch.load(...)", str(tmp_path / "net.t7")), np.ones((2, 3), "f")
    luatorch.to_onnx(model, tmp_path / "net.onnx", x)
    [output] = onnxruntime.InferenceSession(tmp_path / "net.onnx").run(None, {"input": x})
    assert np.array_equal(output, 2 * x)


def test_with_no_engine_to_check_a_choice_is_refused(author, tmp_path, monkeypatch, capsys):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: n != "onnxruntime" and find(n))
    path, x = tmp_path / "net.onnx", np.ones((2, 3), "f")
    with pytest.raises(luatorch.ConversionError, match="without a check: install onnxruntime"):
        luatorch.to_onnx(layer(author, "return x * helper(n)"), path, x)
    luatorch.to_onnx(layer(author, "assert(n > 0) return x * 2"), path, x)
    assert "not checked" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("code", "height"),
    [
        ("S(nn.Select(2, 1), nn.TemporalDynamicKMaxPooling(2, 0.01))", 16),
        ("S(nn.Select(2, 1), nn.TemporalDynamicKMaxPooling(3, 0.5))", 4),
        ("S(nn.SpatialMaxPooling(1, 8), cudnn.SpatialAveragePooling(1, 2, 1, 2):ceil())", 16),
        ("holding(nn.DepthConcat(2), nn.Identity(), S(nn.Mean(3), nn.Replicate(5, 3)))", 16),
    ],
)
def test_a_stock_layer_that_chooses_by_a_size_needs_a_fixed_one(author, code, height):
    model, x = author.eval(f"{code}:float()"), np.ones((2, 1, height, 4), "f")
    with pytest.raises(luatorch.ConversionError, match="chooses by a free size"):
        luatorch.to_pytorch(model, x, free=(3,))
    luatorch.to_pytorch(model, x)


def of_several(author, body):
    name = f"Several{next(NUMBERS)}"
    author.execute(f"define('{name}', function(_, x) local a, b, c, d = unpack(x) {body} end)")
    return author.eval(f"nn.{name}():float()")


@pytest.mark.parametrize(
    ("body", "shapes"),
    [
        ("return (a:sum(2) + b:sum(2)) / b:size(2)", [(2, 5), (2, 9)]),
        ("return (a:sum(2) + b:sum(2)) / a:size(2)", [(3, 9), (3, 4)]),
        ("return a + b:sum(1):expandAs(a) / b:size(1)", [(2, 5), (7, 5)]),
        (
            "return (torch.cmul(a, b):sum(2) + torch.cmul(c, d):sum(2)) / c:size(2)",
            [(2, 4), (2, 4), (2, 9), (2, 9)],
        ),
    ],
)
def test_inputs_keep_their_own_sizes_though_the_examples_agree(author, tmp_path, body, shapes):
    import torch

    model, random = of_several(author, body), np.random.default_rng(0)
    examples, xs = [np.ones((2, 5), "f")] * len(shapes), [random.random(s, "f") for s in shapes]
    expected = model.clone().forward(xs).numpy()
    luatorch.to_onnx(model, tmp_path / "net.onnx", *examples, free=(2,))
    named = {f"input_{i + 1}": x for i, x in enumerate(xs)}
    [output] = onnxruntime.InferenceSession(tmp_path / "net.onnx").run(None, named)
    assert np.allclose(output, expected)
    net = luatorch.to_pytorch(model, *examples, free=(2,))
    assert np.allclose(net(*map(torch.from_numpy, xs)), expected)


def test_a_choice_between_two_inputs_sizes_is_refused(author):
    model = of_several(author, "return (a:sum(2) + b:sum(2)) * (a:size(2) > b:size(2) and 2 or 3)")
    with pytest.raises(luatorch.ConversionError, match="chooses by a free size"):
        luatorch.to_pytorch(model, *[np.ones((2, 5), "f")] * 2, free=(2,))


@pytest.mark.parametrize(
    ("shapes", "axis"), [([(3, 5), (1, 5)], 0), ([(3, 1), (3, 5)], 1), ([(1, 4), (4, 1)], 0)]
)
def test_sizes_that_must_agree_are_not_broadcast(author, tmp_path, shapes, axis):
    import torch

    model, examples = author.eval("nn.CAddTable():float()"), [np.ones((2, 5), "f")] * 2
    net = luatorch.to_pytorch(model, *examples, free=(2,))
    assert net(torch.ones(1, 7), torch.ones(1, 7)).tolist() == [[2] * 7]
    with pytest.raises(ValueError, match=f"one size in dimension {axis}"):
        net(*map(torch.ones, shapes))
    luatorch.to_onnx(model, tmp_path / "net.onnx", *examples, free=(2,))
    session = onnxruntime.InferenceSession(tmp_path / "net.onnx")

    def run(a, b):
        return session.run(None, {"input_1": np.ones(a, "f"), "input_2": np.ones(b, "f")})[0]

    assert run((1, 7), (1, 7)).tolist() == [[2] * 7]
    with pytest.raises(Exception, match=f"one_size_in_dimension_{axis}"):
        run(*shapes)


def test_a_size_of_one_is_taken_where_lua_expands_it(author):
    import torch

    model, xs = of_several(author, "return a + b:expandAs(a)"), [torch.ones(4, 5), torch.ones(1, 5)]
    assert luatorch.to_pytorch(model, *xs)(*xs).tolist() == [[2] * 5] * 4
