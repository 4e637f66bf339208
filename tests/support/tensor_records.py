"""Samples of every Python op. Each is an expression, run with `torch` as luatorch or as PyTorch.

The names in `inputs` are its operands. Tests check DIFFERENTIABLE against finite differences too.
"""

import numpy as np


def inputs():
    random = np.random.default_rng(7)
    real = {
        "x": (3, 4), "y": (3, 4), "row": (4,), "column": (3, 1), "s": (), "v": (3,), "w": (3,),
        "cube": (2, 3, 4), "batch": (2, 4, 2), "m": (4, 2), "square": (3, 3), "none": (0, 4),
    }  # fmt: skip
    values = {name: random.normal(size=shape) for name, shape in real.items()}
    return values | {
        "p": random.uniform(0.5, 2, (3, 4)),
        "unit": random.uniform(0.1, 0.9, (3, 4)),
        "holes": np.array([[2.0, 0, 3, 0, 1], [1, 2, 0, 4, 5], [1, 2, 3, 4, 5]]),
        "ties": np.array([[1.0, 3, 3, 0], [2, 2, -1, -1], [0, 0, 0, 0]]),
        "odd": np.array([np.nan, np.inf, -np.inf, -0.0, 0.5, 1.5, 2.5, -2.5], np.float32),
        "f": random.normal(size=(3, 4)).astype(np.float32),
        "h": random.normal(size=(3, 4)).astype(np.float16),
        "n": np.array([[7, -7, 0, 3], [-2, 5, 5, 1], [9, -4, 2, 2]]),
        "big": np.array([2**62 + 1, -(2**53) - 1, 3]),
        "u8": np.array([[0, 1, 200, 255]], np.uint8),
        "i8": np.array([[-128, -1, 5, 127]], np.int8),
        "i32": np.array([[4], [-5], [6]], np.int32),
        "mask": np.array([[1, 0, 0, 1], [0, 0, 0, 0], [1, 1, 0, 1]], bool),
        "flags": np.array([True, False, True]),
        "idx": np.array([2, 0, 2]),
        "pair": np.array([2, 0]),
        "places": np.array([[2, 0], [1, 3], [0, 1]]),
    }


def _listed(text):
    return [part.strip() for line in text.splitlines() for part in line.split(";") if part.strip()]


def _each(names, *templates):
    return [template.format(name) for name in names.split() for template in templates]


DIFFERENTIABLE = [
    *_each(
        "abs neg sign exp exp2 expm1 sigmoid tanh sin cos tan atan sinh cosh erf erfc floor "
        "ceil round trunc frac reciprocal relu square deg2rad rad2deg nan_to_num",
        "torch.{}(x)",
        "(x * 1).t().{}_()",
    ),
    *_each(
        "log log2 log10 log1p sqrt rsqrt asin acos erfinv logit", "unit.{}()", "(unit * 1).{}_()"
    ),
    *_each(
        "add sub mul div true_divide pow fmod remainder atan2 hypot copysign clamp_min clamp_max",
        "torch.{}(p, row)",
        "p[0, 0].{}(column)",
        "(p * 1).{}_(y)",
    ),
    *_each(
        "sum mean amax amin",
        "x.scatter_reduce(1, places // 2, y[:, :2], '{}')",
        "x.scatter_reduce(0, places % 2, y[:, :2], '{}', include_self=False)",
    ),
    *_each("maximum minimum max min fmax fmin logaddexp dist", "torch.{}(x, row)"),
    *_each("+ - * / **", "p {} 1.7", "1.7 {} p", "p {} s", "p {} n.abs().add(1)"),
    *_each(
        "sum mean prod var std amax amin nansum nanmean",
        "cube.{}()",
        "cube.{}(1)",
        "torch.{}(cube.transpose(0, 2), dim=-1, keepdim=True)",
    ),
    *_each(
        "sum mean var std logsumexp amax amin",
        "cube.{}((0, 2))",
        "cube.{}(dim=[2, 1], keepdim=True)",
    ),
    *_each("max min median", "cube.{}()", "cube.{}(1)", "x.{}(dim=-1, keepdim=True)", "s.{}(0)"),
    *_each(
        "softmax log_softmax cumsum cumprod cummax cummin sort",
        "cube.{}(1)",
        "x.t().{}(dim=-1)",
        "s.{}(0)",
    ),
    *_listed("""
    (p + 1).acosh(); x.asinh(); unit.atanh(); p % 0.7; -x; +x; abs(x); x ** 2; x ** 3; x ** 0
    p ** -0.5; 2 ** x; torch.pow(p, exponent=s); torch.add(x, row, alpha=2.5); torch.sub(2, x)
    x.sub(3, alpha=2); torch.rsub(x, y, alpha=2); x.addcmul(y, row, value=0.3)
    torch.addcdiv(column, y, p, value=2); (x * 1).addcmul_(y, p); (x * 1).addcdiv_(y, p, value=-1)
    x.div(p, rounding_mode='floor'); x.div(p, rounding_mode='trunc'); x.clamp(-0.5, 0.5)
    x.clamp(min=row); x.clip(max=0.1); (x * 1).clamp_(-0.5, 0.5); x.clamp(y, p + 3); x.lerp(y, 0.2)
    x.lerp(row, 0.8); torch.lerp(x, y, unit); (x * 1).lerp_(y, 0.3); torch.xlogy(x, p)
    x.round(decimals=1); x.clone(); x.t().contiguous(); x.to(torch.float64, copy=True); none * row
    (x * 1).copy_(row); (x * 1).fill_(s); (x * 1).fill_(2); (x * 1).zero_(); (x * 1).copy_(n)
    s.sum(); s.mean(0); none.sum(0); none.sum(); x.sum_to_size(1, 4)
    cube.sum(axis=0, keepdims=True); holes.prod(1); holes.prod(); holes.cumprod(1); holes.cumprod(0)
    (x * 1).cumsum_(0); (x * 1).cumprod_(1); x.var(False); x.var(1, unbiased=False)
    x.std(0, correction=2); torch.var_mean(x, 1); torch.std_mean(x); x.norm(); x.norm(1)
    x.norm(3, 1); cube.norm(dim=(0, 2), keepdim=True); x.norm(float('inf'), 0); x.diff()
    x.diff(2, 0); x.diff(prepend=column); x.sort(0, descending=True); x.topk(2)
    cube.topk(2, 1, largest=False); x.kthvalue(2); x.topk(0); x.quantile(0.3)
    x.quantile(torch.tensor([0.1, 0.9], dtype=x.dtype), 1, True); x.view(-1, 1); x.view(2, 2, 3)
    x.t().view(2, 2, 3); x.t().reshape(-1); s.view(1, 1); v[:1].view(()); x.view_as(cube[0])
    x.reshape_as(y.t()); cube.flatten(1); s.flatten(); x.t().ravel(); x.unflatten(1, (2, -1))
    cube.permute(2, 0, 1); cube.transpose(0, -1); x.t(); v.t(); x.T; cube.mT; cube.movedim(0, -1)
    column.squeeze(); column.squeeze(0); column[None].squeeze((0, 2)); x.unsqueeze(-1)
    s.unsqueeze(0); column.expand(2, -1, 4); row.expand_as(x); s.broadcast_to((2, 2))
    torch.broadcast_tensors(row, column); cube.select(1, -1); cube.narrow(2, -3, 2); x.diagonal()
    cube.diagonal(1, 2, 1); x.unfold(1, 2, 1); x.as_strided((2, 3), (1, 2), 1); (x * 1).t_()
    (x * 1).unsqueeze_(0); (column * 1).squeeze_(); (cube * 1).transpose_(0, 2); none.view(2, 0, 2)
    none.t(); torch.cat([x, y]); torch.cat([x, column, y], -1); torch.cat([none, x])
    torch.cat([x, n]); torch.cat([torch.tensor([]), x], 1); torch.stack([x, y])
    torch.stack([x.t(), y.t()], -1); torch.stack([s, s]); torch.hstack([v, w]); torch.vstack([v, w])
    torch.dstack([v, w]); torch.column_stack([v, x]); torch.atleast_1d(s); torch.atleast_2d(v, s)
    torch.atleast_3d(v, x, s); x.unbind(1); v.unbind(); x.split(3, 1); x.split([1, 2])
    x.chunk(3, 1); x.split(9); x.chunk(2)[1]; x.tensor_split(3, 1); x.tensor_split([1, 3], 1)
    list(x); x.repeat(2, 1, 2); v.tile(2, 2); s.repeat(3); x.repeat_interleave(2)
    x.repeat_interleave(idx, 0); x.flip(0, 1); x.fliplr(); x.flipud(); x.rot90(); x.rot90(3)
    x.roll(5); x.roll((1, -1), (0, 1)); torch.meshgrid(v, row, indexing='xy')
    torch.cartesian_prod(v, row); x[1]; x[-1, 2]; x[:, 1::2]; x[None, ..., None, 1]; x[5:]; s[...]
    s[None]; x[()]; x[idx[0]]; x[np.int64(1)]; x[idx]; x[:, idx]; x[idx, idx]; x[[0, -1]]; x[mask]
    x[flags]; x[flags, 1:]; cube[:, mask]; x[True]; x[False]; cube[0, :, pair]
    cube[pair // 2, :, pair]; cube[..., places]; x[idx[:, None], pair]; x[[]]; x[range(2)]
    x[np.array([1, 1])]; x[flags, pair]; x[idx.int()]; x[[[0, 1], [1, 2]]]; reversed(x)
    assign(x * 1, 1, row); assign(x * 1, (slice(None), 2), s); assign(x * 1, mask, 0)
    assign(x * 1, mask, s); assign(x * 1, pair, row); assign(x * 1, (pair, pair), v[:2])
    assign(x * 1, flags, y[:2]); assign(x * 1, 0, y[:1])
    assign(torch.zeros(3, 4, dtype=x.dtype), (Ellipsis, slice(1, None, 2)), column)
    assign(x * 1, (0, pair), 5); x.index_put((idx,), y, accumulate=True)
    x.index_put((idx, idx), v, True); x.index_put((mask,), s, True); torch.where(mask, x, row)
    torch.where(mask, x, 0); x.where(flags[:, None], s); x.masked_fill(mask, 2)
    (x * 1).masked_fill_(mask[0], s); x.masked_select(mask[0]); x.masked_scatter(mask, y)
    x.index_select(1, idx); x.index_select(0, idx[0]); x.index_add(0, idx, y, alpha=2)
    x.index_copy(0, pair, y[1:]); x.index_fill(1, pair, -1); x.gather(1, places)
    x.gather(0, places[:1]); x.scatter(1, places, y[:, :2]); x.scatter(1, places[:2], 3)
    x.scatter_add(0, places % 3, y[:, 2:]); x.take(places); x.take_along_dim(places[:1], 1)
    x.triu(); cube.tril(-1); (x * 1).triu_(1); v.diag(1); x.diag(-1); x.diag_embed()
    (x * 1).fill_diagonal_(0); x @ m; x.mm(y.t()); x @ row; v @ x; v @ w; cube @ m; cube @ row
    cube @ batch; x @ batch; row @ batch; cube[:, None] @ batch; cube.bmm(batch); x.mv(row)
    v.dot(w); v.outer(row); x.inner(y); v.kron(x); x.trace(); none @ m; none.t() @ none
    torch.addmm(m[0], x, m); square.addmm(x, y.t(), beta=2, alpha=3); (square * 1).addmm_(x, y.t())
    s.baddbmm(cube, batch, beta=0.5); v.addmv(x, row, alpha=2); x.addr(v, row, beta=2)
    m[0].addbmm(cube, batch); torch.tensordot(cube, batch, ([0, 2], [2, 1])); torch.tensordot(x, y)
    v.cross(w, 0); torch.cdist(x, y); torch.cdist(cube, y, 1); torch.cosine_similarity(x, y)
    x.cov(); x.corrcoef(); torch.einsum('ij,jk', x, m); torch.einsum('bij,bjk->bki', cube, batch)
    torch.einsum('ii', square); torch.einsum('...j,j->...', cube, row)
    torch.einsum('ii->i', square); torch.einsum('ij,ij->j', [column, x])
    torch.einsum('i,ij,j->', v, x, row); torch.einsum('i, j -> ji', v, row)
    torch.einsum('a...->...a', cube); square.inverse(); square.det(); (x @ x.T).logdet()
    square.slogdet()[1]; torch.linalg.solve(square, v); torch.linalg.solve(square, cube)
    torch.linalg.cholesky(x @ x.T); torch.linalg.eigvalsh(square + square.T)
    torch.linalg.eigh(square + square.T)[1] ** 2; square.matrix_power(5); square.matrix_power(-2)
    torch.linalg.norm(x); torch.linalg.norm(x, 1); torch.linalg.norm(cube, -np.inf, (2, 0), True)
    torch.linalg.norm(x, 3, 1); torch.linalg.vector_norm(cube, 1); torch.linalg.matrix_norm(cube)
    torch.where(mask, input=x, other=y); x.add(2, y); (x * 1).addcmul_(0.5, y, p); x.msort()
    x.renorm(2, 0, 1.2)
    torch.relu_(x * 1); x.hsplit(2); x.vsplit([1]); torch.block_diag(x, v, s)
    """),
]

# Finite differences cannot check these gradients: they are taken at ties, or in less precision.
AT_KINKS = _listed("""
    ties.max(); ties.amax(1); ties.max(1); ties.min(0); ties.maximum(ties.flip(1)); ties.abs()
    ties.relu(); ties.clamp(0, 2); ties.std(1); ties.norm(2, 1); ties.norm(3, 1)
    ties.abs() ** ties.abs(); ties.sort(1, True); ties.atan2(ties); x.float(); (x.float() * y).sum()
    x.half().neg(); torch.linalg.svdvals(x); torch.linalg.norm(x, 2); torch.linalg.norm(x, 'nuc')
    ties.median()
""")

EXACT = [
    *_each(
        "+ - * / // %",
        "n {} i32",
        "n {} 3",
        "n {} -2.5",
        "7 {} i32",
        "u8 {} i8",
        "f {} s",
        "h {} 3",
        "f {} x",
    ),
    *_each("+ - // %", "big {} (2 ** 53 + 1)"),
    *_each(
        "== != < <= > >=",
        "n {} 2",
        "n {} 2.5",
        "x {} row",
        "odd {} odd",
        "mask {} 1",
        "big {} 2 ** 62",
        "h {} 0",
    ),
    *_each("& | ^", "n {} i32", "mask {} flags[:, None]", "mask {} True", "5 {} u8"),
    *_each("<< >>", "n {} 2", "i8 {} 1", "n {} 70", "1 {} idx"),
    *_each(
        "abs sign floor ceil round trunc relu isnan isinf isfinite isposinf isneginf signbit "
        "logical_not nan_to_num sqrt sigmoid exp tanh neg",
        "odd.{}()",
        "n.{}()",
        "h.{}()",
    ),
    *_each(
        "maximum minimum fmax fmin remainder fmod floor_divide copysign", "odd.{}(odd[:, None])"
    ),
    *_each("and or xor", "x.logical_{}(n)", "mask.clone().logical_{}_(mask[0])"),
    *_each(
        "sum prod max min argmax argmin any all median count_nonzero",
        "n.{}()",
        "n.{}(0)",
        "u8.{}()",
        "h.{}(1)",
    ),
    *_each(
        "sum max min any all",
        "mask.{}()",
        "mask.{}(1, keepdim=True)",
        "odd.{}()",
        "big.{}()",
        "s.{}()",
    ),
    *_each("sum prod mean any all", "none.{}()", "none.{}(0)", "none.{}(1)"),
    *_each(
        "bool byte char short int long half float double",
        "(x * 50).abs().{}()",
        "mask.{}()",
        "h.abs().{}()",
    ),
    *_listed("""
    mask + mask; mask * mask; mask + 1; mask * 2.5; mask / 2; ~mask; ~n; ~u8; u8 + 100; -u8; n ** 2
    3 ** idx; big * 3; n ** 0.5; idx ** -idx; n * s; i32 * idx[0]; n.div(-2, rounding_mode='trunc')
    x // 0.3; n.fmod(3); f * np.float64(2); np.float32(2) * n; f + np.ones(4); n.clamp(0.5, 3)
    n.clamp(-1, 2); odd.clamp(0, 1); x.clamp(1, -1); n.clone().add_(i32); f.clone().mul_(x)
    f.clone().lt_(0); mask.clone().mul_(mask[0]); h.clone().add_(1); f.clone().lerp_(f * 2, 0.25)
    n.add(i32, alpha=2); torch.add(1, 2); n.bitwise_not(); n.heaviside(i32.long())
    x.isclose(x + 1e-7); odd.isclose(odd); odd.isclose(odd, equal_nan=True); torch.allclose(x, y)
    torch.equal(x, x); x.equal(row); 5 in n; 4 in n; x == None; x != 'a'; n.cumsum(1)
    mask.cumsum(0); u8.cumprod(1); n.diff(); mask.diff(); n.sum(dtype=torch.float32); h.mean()
    h.var(0); n.mean(dtype=torch.float64); odd.nansum(); x.norm(0); h.softmax(1)
    n.softmax(0, torch.float32); odd[1:].logsumexp(0); odd[2:].softmax(0); odd[2:].log_softmax(0)
    n.logsumexp(1); none.softmax(1); x.argmax(keepdim=True); odd.argmax(); big.argmin(); s.argmax()
    ties.argmin(1); none.amax(1); odd.sort(); odd.sort(descending=True); odd.topk(3)
    torch.aminmax(x, dim=1); x.scatter(1, places, y); n.argsort(); n.argsort(0, True); mask.sort()
    n.mode(); odd.median(); odd.cummax(0); ties.cummin(1); n.unique()
    n.unique(return_inverse=True, return_counts=True); mask.unique(dim=1)
    n.unique_consecutive(True, True); torch.searchsorted(row.sort().values, x)
    torch.searchsorted(n.sort().values, n, right=True); torch.bucketize(3, idx[1:])
    torch.isin(n, idx); idx.bincount(); idx.bincount(v, 5); x.histc(4); x.histc(3, -1, 1)
    x.quantile(0.4, 0, interpolation='nearest'); x.quantile(0.4, interpolation='midpoint')
    n.nonzero(); mask.nonzero(as_tuple=True); torch.where(mask); none.nonzero(); s.nonzero()
    n.argwhere(); torch.where(mask, 1, 0); torch.where(mask, 1.5, n); torch.where(mask, h, 0)
    mask.masked_fill(mask, False); mask[idx]; mask[0]; mask.t(); h[mask]; torch.cat([mask, mask])
    torch.stack([mask, n]); mask.gather(1, places); assign(n.clone(), 0, 2.7)
    assign(mask.clone(), 1, 3); assign(big.clone(), 2, 2 ** 63 - 1); assign(n.clone(), 1, row)
    assign(mask.clone(), mask, False); h.index_add(0, idx, h); torch.repeat_interleave(idx)
    f.view(torch.int32); n @ n.t(); h @ h.t(); idx.dot(idx); n.trace(); mask.triu(); x.data
    x.detach(); x.cpu(); x.to('cpu', torch.int32); x.to(n); x.type(torch.FloatTensor)
    x.type('torch.IntTensor'); x.type_as(h); mask.type(); x.to(int); torch.tensor(3)
    torch.tensor(True); torch.tensor([1, 2.5]); torch.tensor([True, 2]); torch.tensor([])
    torch.tensor([[]]); torch.tensor(((1, 2), (3, 4)), dtype=torch.uint8); torch.tensor(range(3))
    torch.tensor([s, s]); torch.tensor([2 ** 62 + 1]); torch.tensor(np.float64(2))
    torch.tensor([np.float32(1), 2]); torch.tensor([np.arange(2), np.arange(2)])
    torch.tensor([1.9, -1.9], dtype=torch.long); torch.tensor(np.eye(2, dtype=bool))
    torch.as_tensor([1, 2], dtype=float); torch.asarray(np.arange(3))
    torch.frombuffer(bytearray(b'abcd'), dtype=torch.int16); torch.scalar_tensor(2)
    torch.Tensor([1, 2]); torch.Tensor(); torch.Tensor(2, 3).shape; torch.LongTensor([[1.5]])
    torch.FloatTensor(2).zero_(); torch.DoubleTensor(np.ones(2)); torch.BoolTensor([1, 0])
    torch.Tensor(x.size()).shape; n.new([1]); n.new(2, 1).shape; torch.zeros(2, 3); torch.zeros(())
    torch.ones([0, 2], dtype=torch.bool); torch.empty(size=(2,)).shape; torch.full((2,), 7)
    torch.full((2,), True); torch.full([1], 2 ** 60 + 1); torch.full((), 1.5); torch.eye(2, 3)
    torch.eye(0); torch.zeros_like(n); torch.ones_like(x, dtype=torch.int8); torch.full_like(n, 2.5)
    torch.empty_like(s).shape; n.new_zeros(2); x.new_ones((1, 2)); h.new_full((2,), 3)
    n.new_tensor([1.5]); mask.new_empty(0); torch.arange(4); torch.arange(1, 2, 0.25)
    torch.arange(5, 0, -2); torch.arange(3.0); torch.arange(0); torch.arange(idx[0])
    torch.arange(3, dtype=torch.float64); torch.linspace(0, 1, 5); torch.linspace(1, 2, 1)
    torch.logspace(0, 2, 3); torch.add(x, y, out=torch.empty(0, dtype=x.dtype))
    torch.sum(input=x, dim=0); x.clone().resize_(2, 2)
    torch.max(x, 1, out=(v.clone(), idx.clone()))[1]; x.clone().resize_as_(row)
    torch.broadcast_shapes((2, 1), (3,)); x.shape; s.size(); x.size(-1); x.shape[1:]
    x.shape.numel(); x.t().stride(); s.stride(); x[1:, 2].storage_offset(); cube.dim(); s.ndim
    none.numel(); len(x); x.t().is_contiguous(); none.t().is_contiguous(); h.element_size()
    x.nbytes; s.item(); mask[0, 0].item(); h[0, 0].item(); big[0].item(); n.tolist(); s.tolist()
    mask.tolist(); float(s); int(s); bool(s); [1, 2, 3][idx[0]]; f'{s:.2f}'; f'{v}'; x.dtype
    x.device; x.is_cuda; x.layout; x.get_device(); torch.is_tensor(x); torch.numel(x)
    torch.is_floating_point(n); torch.result_type(i32, 2.0); torch.result_type(u8, idx[0])
    torch.promote_types(torch.uint8, torch.int8); torch.can_cast(torch.float32, torch.int64)
    torch.finfo(torch.float16).eps; torch.iinfo(torch.int16).min; torch.device('cuda:1')
    str(torch.device('cpu', 0)); isinstance(f, torch.FloatTensor); isinstance(x, torch.FloatTensor)
    torch.cuda.device_count() >= 0; torch.get_default_dtype(); torch.pi; torch.rand(5)
    torch.rand(2, 3, dtype=torch.float64); torch.randn(3); torch.randn(5, 7)
    torch.randn(16, dtype=float); torch.randn(()); (torch.randn(1), torch.rand(1), torch.randn(2))
    torch.rand_like(x); torch.randn_like(f); torch.randint(10, (4,))
    torch.randint(-5, 5, (2, 2), dtype=torch.int8); torch.randint(2 ** 40, (3,))
    torch.randint(2 ** 30, size=(3,)); torch.randint_like(f, 4); torch.randperm(9)
    torch.randperm(0); f.clone().uniform_(-2, 3); f.clone().normal_(1, 2); n.clone().random_(3, 9)
    i32.clone().random_(); mask.clone().random_(); torch.normal(x, p); torch.normal(2, 3, (2,))
    torch.normal(1.0, p); torch.bernoulli(unit.float()); torch.bernoulli(unit)
    torch.rand(2, generator=torch.Generator())
    torch.rand(2, generator=torch.Generator().manual_seed(2 ** 63 + 5)); torch.initial_seed()
    x.pinverse(); torch.linalg.matrix_rank(ties); torch.linalg.qr(x).R.abs(); square.matrix_power(0)
    torch.linalg.svd(x).Vh.abs(); none.sort(0); none.sort(1); none.topk(1); h.topk(1)
    odd[1:].median(); s.topk(1)
    torch.tril_indices(3, 4); torch.triu_indices(3, 3, 1); (2,) + x.shape; x.shape * 2; odd.erfinv()
    torch.tensor([1e-300, 1e-9, -1.0, 1, 0.999999], dtype=float).erfinv(); x.clone().set_(row)
    n.clone().apply_(lambda value: value * 2); n.scatter_reduce(1, places // 2, n, 'mean')
    none.var(0); none.norm(); none.cumsum(0); none.argmax(1); none.flip(0); none.chunk(2)
    torch.stack([none, none]); none.logsumexp(0); none.median(); none.index_select(1, pair)
    torch.addmm(m[0], x[:, :0], m[:0]); s.var(); s.flip(0); s.gather(0, idx[1]); s.roll(1); s[True]
    assign(s.clone(), (), 2); assign(s.clone(), mask[0, 0], 2); u8 == 300; i8 + 1000; n * 1e20
    n.add(n, alpha=2**60 + 1); i32.add(2**30, alpha=5); n.clone().sub_(i32, alpha=3); u8.clamp(-1)
    n.addcmul(i32, n, value=2**60 + 1); mask.add(mask, alpha=False); i32.sum_to_size(1, 1)
    x.to(x.dtype, False, True) is x; torch.tensor([-1, 255], dtype=torch.uint8)
    torch.tensor(np.uint16([1, 65535]), dtype=torch.long); torch.Tensor(np.uint32([7]))
    torch.as_tensor(np.uint64([3]), dtype=torch.int32); torch.tensor([np.uint16(3)], dtype=float)
    """),
]

# Each raises the same type of error as in PyTorch.
INVALID = _listed("""
    n.add(2, alpha=0.5); u8.clamp(0, 256); u8.clamp_max(300); i8.clone().clamp_min_(200)
    torch.where(u8 > 0, u8, 300); torch.tensor([300], dtype=torch.uint8)
    row.expand(3, 4).detach().add_(1)
    x + v; x + 'a'; x + [1]; torch.add(x, None); mask - mask; -mask; x & x; ~x; n // 0; n % 0
    n ** -1; n.add(n, alpha=0.5); n.clone().add_(0.5); n.clone().div_(2); n.clone().exp_()
    row.clone().add_(x); row.expand(3, 4).add_(1); x.clamp(); x.div(y, rounding_mode='up')
    x.clone().copy_(v); x.clone().fill_(v); u8.clone().fill_(256); torch.exp([1.0]); torch.sum([1])
    x.view(5); x.view(-1, -1); x.t().view(-1); none.view(-1, 0); x.view(1.5); x.permute(0)
    x.permute(0, 0); cube.t(); x.transpose(0, 2); x.unsqueeze(3); x.squeeze(2); x.expand(3, 5)
    x.expand(4); x.expand(-1, 3, 4); x.flatten(1, 0); x.narrow(0, 2, 2); x.select(0, 3)
    x.unfold(0, 4, 1); x.as_strided((9, 9), (9, 1)); x.size(2); s.size(0); len(s); list(s); x[3]
    x[0, -5]; x[0, 0, 0]; s[0]; x[1.5]; x[::-1]; x[::0]; x[v]; x[idx + 1]; x[:, flags]; x[idx, pair]
    x[[0, 7]]; assign(x.clone(), 0, v); assign(x.clone(), idx, v); assign(x.clone(), idx, n)
    assign(x.clone(), 0, 'a'); assign(x.clone(), [9], 0); torch.cat([]); torch.cat([x, v])
    torch.cat([x, m]); torch.cat([s, s]); torch.cat([x, 1]); torch.cat(x); torch.stack([x, m])
    torch.stack([]); x.split([1, 1]); x.chunk(0); x.repeat(2); x.flip(2); x.sum(2); x.sum((0, 0))
    n.mean(); n.std(); n.norm(); none.max(); none.max(0); x.topk(5); x.kthvalue(0)
    x.gather(1, places + 3); x.gather(1, idx); x.gather(1, y); x.index_select(0, idx + 1)
    x.index_select(0, places); x.scatter(1, places, n); x.index_add(0, pair, y); x.masked_fill(n, 0)
    torch.where(x, x, y); x @ x; x @ f.t(); x.mm(row); s @ s; v @ row; cube.bmm(cube); x @ 2
    v.triu(); x.isclose(f); x.item(); float(x); bool(x); bool(none); [1][s]
    torch.tensor([[1], [1, 2]]); torch.tensor('a'); torch.tensor(None); torch.tensor([x, y])
    torch.tensor([300], dtype=torch.uint8); torch.tensor([1], requires_grad=True); torch.zeros(-1)
    torch.zeros(1.5); torch.zeros(2, dtype='float'); torch.zeros(2 ** 40, 2 ** 40)
    torch.arange(0, 1, 0); torch.arange(1, 0); torch.from_numpy([1])
    torch.from_numpy(np.arange(3)[::-1]); torch.from_numpy(np.zeros(1, object)); torch.device('gpu')
    x.type('torch.Nothing'); torch.randint(3, 3, (1,)); torch.rand(2, dtype=torch.long)
    torch.bernoulli(p); f.clone().normal_(0, -1); torch.einsum('ij,jk', x, x); torch.einsum('i', x)
    torch.einsum('ij->k', x); torch.einsum('i,j', v); x.inverse(); x.multinomial(1)
    torch.set_num_threads(0); torch.set_default_dtype(torch.long); torch.nothing; x.nothing
""")


def assign(x, key, value):
    x[key] = value
    return x
