/* Arithmetic. Each function does what Lua's does, and is named with its kernel. A result comes first,
 * and is resized. Dimensions count from 0, and so do indices in a result; indices that are given count
 * from 1. Without `keep`, a reduction drops its dimension. */
#define LT_F(result, name, ...) LT_TH_FUNCTION(result, THTensor_(name), __VA_ARGS__)
#define LT_UNARY(name, kernel) LT_F(void, name, (THTensor* out, THTensor* x), run(#kernel, out, x))
#define LT_WITH_TENSOR(Out, name, kernel) \
  LT_F(void, name, (Out* out, THTensor* x, THTensor* y), run(#kernel, out, x, y))
#define LT_WITH_NUMBER(Out, name, kernel) \
  LT_F(void, name, (Out* out, THTensor* x, real y), run(#kernel, out, x, exactly(y)))
#define LT_BINARY(name, kernel) \
  LT_WITH_NUMBER(THTensor, name, kernel##_scalar) LT_WITH_TENSOR(THTensor, c##name, kernel)

LT_F(void, zero, (THTensor* x), run("fill", x, 0.0))
LT_F(void, fill, (THTensor* x, real value), fill_exactly(tensor(x), &value))
LT_F(void, zeros, (THTensor* out, THLongStorage* sizes), filled(out, list(sizes), 0))
LT_F(void, ones, (THTensor* out, THLongStorage* sizes), filled(out, list(sizes), 1))
LT_F(void, zerosLike, (THTensor* out, THTensor* x), filled(out, tensor(x).shape(), 0))
LT_F(void, onesLike, (THTensor* out, THTensor* x), filled(out, tensor(x).shape(), 1))
LT_F(void, eye, (THTensor* out, long rows, long columns), run("eye", out, rows, columns))
LT_F(void, range, (THTensor* out, accreal first, accreal last, accreal step),
     run("range", out, exactly(first), exactly(last), exactly(step)))
LT_F(void, arange, (THTensor* out, accreal first, accreal end, accreal step),
     half_open_range(out, exactly(first), exactly(end), exactly(step)))
LT_F(void, reshape, (THTensor* out, THTensor* x, THLongStorage* sizes),
     run("reshape", out, x, Packed(list(sizes))))
LT_F(void, cat, (THTensor* out, THTensor* x, THTensor* y, int d), run("cat_pair", out, x, y, d))
LT_F(void, catArray, (THTensor* out, THTensor** parts, int count, int d), join(out, parts, count, d))
LT_F(void, diag, (THTensor* out, THTensor* x, int k), run("diag", out, x, k))
LT_F(void, tril, (THTensor* out, THTensor* x, long k), run("tril", out, x, k))
LT_F(void, triu, (THTensor* out, THTensor* x, long k), run("triu", out, x, k))

LT_UNARY(abs, abs)
LT_UNARY(neg, neg)
LT_UNARY(sign, sign)
LT_BINARY(mul, mul)
LT_BINARY(div, div)
LT_BINARY(fmod, fmod)
LT_BINARY(remainder, remainder)
LT_BINARY(lshift, lshift)
LT_BINARY(rshift, rshift)
LT_BINARY(bitand, bitand)
LT_BINARY(bitor, bitor)
LT_BINARY(bitxor, bitxor)
LT_WITH_NUMBER(THTensor, add, add_scalar)
LT_WITH_NUMBER(THTensor, sub, sub_scalar)
LT_WITH_NUMBER(THTensor, cmaxValue, larger_scalar)
LT_WITH_NUMBER(THTensor, cminValue, smaller_scalar)
LT_WITH_TENSOR(THTensor, cmax, larger)
LT_WITH_TENSOR(THTensor, cmin, smaller)
LT_WITH_TENSOR(THTensor, cpow, pow)
LT_F(void, cadd, (THTensor* out, THTensor* x, real scale, THTensor* y),
     run("add", out, x, exactly(scale), y))
LT_F(void, csub, (THTensor* out, THTensor* x, real scale, THTensor* y),
     run("sub", out, x, exactly(scale), y))
LT_F(void, addcmul, (THTensor* out, THTensor* x, real scale, THTensor* y, THTensor* z),
     run("addcmul", out, x, exactly(scale), y, z))
LT_F(void, addcdiv, (THTensor* out, THTensor* x, real scale, THTensor* y, THTensor* z),
     run("addcdiv", out, x, exactly(scale), y, z))
LT_F(void, clamp, (THTensor* out, THTensor* x, real low, real high),
     run("clamp", out, x, exactly(low), exactly(high)))

#define LT_COMPARISON(name)                               \
  LT_WITH_NUMBER(THByteTensor, name##Value, name##_scalar) \
  LT_WITH_NUMBER(THTensor, name##ValueT, name##_scalar)    \
  LT_WITH_TENSOR(THByteTensor, name##Tensor, name)         \
  LT_WITH_TENSOR(THTensor, name##TensorT, name)
LT_COMPARISON(lt)
LT_COMPARISON(le)
LT_COMPARISON(gt)
LT_COMPARISON(ge)
LT_COMPARISON(eq)
LT_COMPARISON(ne)
LT_F(int, equal, (THTensor* x, THTensor* y), ask<bool>("equal", x, y))

#define LT_PRODUCT(name)                                                                        \
  LT_F(void, name, (THTensor* out, real beta, THTensor* x, real alpha, THTensor* a, THTensor* b), \
       run(#name, out, exactly(beta), x, exactly(alpha), a, b))
LT_PRODUCT(addmv)
LT_PRODUCT(addmm)
LT_PRODUCT(addr)
LT_PRODUCT(addbmm)
LT_PRODUCT(baddbmm)
LT_F(accreal, dot, (THTensor* x, THTensor* y), number<accreal>("dot", x, y))
LT_F(void, cross, (THTensor* out, THTensor* x, THTensor* y, int d), run("cross", out, x, y, d))

#define LT_TOTAL(result, name, kernel) LT_F(result, name, (THTensor* x), number<result>(#kernel, x))
#define LT_REDUCTION(name)                                        \
  LT_F(void, name, (THTensor* out, THTensor* x, int d, int keep), \
       run(#name, out, x, d), drop(d, keep, out))
#define LT_CHOICE(name)                                                                  \
  LT_F(void, name, (THTensor* out, THLongTensor* indices, THTensor* x, int d, int keep), \
       run(#name, out, indices, x, d, kFrom0), drop(d, keep, out, indices))
LT_F(ptrdiff_t, numel, (THTensor* x), tensor(x).numel())
LT_TOTAL(accreal, sumall, sum_all)
LT_TOTAL(accreal, prodall, prod_all)
LT_TOTAL(accreal, trace, trace)
LT_TOTAL(real, minall, min_all)
LT_TOTAL(real, maxall, max_all)
LT_F(real, medianall, (THTensor* x), *reinterpret_cast<real*>(median_of(tensor(x)).bytes()))
LT_REDUCTION(sum)
LT_REDUCTION(prod)
LT_CHOICE(min)
LT_CHOICE(max)
LT_CHOICE(median)
LT_CHOICE(mode)
LT_F(void, kthvalue, (THTensor* out, THLongTensor* indices, THTensor* x, long k, int d, int keep),
     run("kthvalue", out, indices, x, k, d, kFrom0), drop(d, keep, out, indices))
LT_F(void, sort, (THTensor* out, THLongTensor* indices, THTensor* x, int d, int descending),
     run("sort", out, indices, x, d, descending != 0, kFrom0))
LT_F(void, topk, (THTensor* out, THLongTensor* indices, THTensor* x, long k, int d, int largest, int),
     run("topk", out, indices, x, k, d, largest != 0, kFrom0))
LT_F(void, cumsum, (THTensor* out, THTensor* x, int d), run("cumsum", out, x, d))
LT_F(void, cumprod, (THTensor* out, THTensor* x, int d), run("cumprod", out, x, d))

#define LT_BY_INDEX(name, kernel)                                         \
  LT_F(void, name, (THTensor* x, int d, THLongTensor* index, THTensor* y), \
       run(#kernel, x, d, index, y, kFrom1))
#define LT_FILL_BY_INDEX(name, kernel)                                   \
  LT_F(void, name, (THTensor* x, int d, THLongTensor* index, real value), \
       run(#kernel, x, d, index, exactly(value), kFrom1))
LT_BY_INDEX(indexCopy, index_copy)
LT_BY_INDEX(indexAdd, index_add)
LT_BY_INDEX(scatter, scatter)
LT_BY_INDEX(scatterAdd, scatter_add)
LT_FILL_BY_INDEX(indexFill, index_fill)
LT_FILL_BY_INDEX(scatterFill, scatter_fill)
LT_F(void, indexSelect, (THTensor* out, THTensor* x, int d, THLongTensor* index),
     run("index_select", out, x, d, index, kFrom1))
LT_F(void, gather, (THTensor* out, THTensor* x, int d, THLongTensor* index),
     run("gather", out, x, d, index, kFrom1))
LT_F(void, nonzero, (THLongTensor* out, THTensor* x), run("nonzero", out, x, kFrom0))
LT_F(void, maskedFill, (THTensor* x, THByteTensor* mask, real value),
     run("masked_fill", x, mask, exactly(value)))
LT_F(void, maskedCopy, (THTensor* x, THByteTensor* mask, THTensor* y), run("masked_copy", x, mask, y))
LT_F(void, maskedSelect, (THTensor* out, THTensor* x, THByteTensor* mask),
     run("masked_select", out, x, mask))

#define LT_DRAW(name, kernel) \
  LT_F(void, name, (THTensor* x, THGenerator* g, double p), run(#kernel, x, g, p))
LT_DRAW(bernoulli, bernoulli)
LT_DRAW(geometric, geometric)
LT_F(void, bernoulli_FloatTensor, (THTensor* x, THGenerator* g, THFloatTensor* p),
     run("bernoulli_each", x, g, p))
LT_F(void, bernoulli_DoubleTensor, (THTensor* x, THGenerator* g, THDoubleTensor* p),
     run("bernoulli_each", x, g, p))
LT_F(void, random, (THTensor* x, THGenerator* g), run("any_integers", x, g))
LT_F(void, clampedRandom, (THTensor* x, THGenerator* g, long low, long end),
     run("integers", x, g, low, end - 1))
LT_F(void, cappedRandom, (THTensor* x, THGenerator* g, long end), run("integers", x, g, 0, end - 1))
LT_F(void, randperm, (THTensor* out, THGenerator* g, long count),
     run("randperm", out, g, count, kFrom0))

#ifdef TH_REAL_IS_BYTE
LT_F(int, logicalall, (THTensor* x), ask<bool>("all", x))
LT_F(int, logicalany, (THTensor* x), ask<bool>("any", x))
LT_F(void, getRNGState, (THGenerator* g, THTensor* state), run("get_rng_state", g, state))
LT_F(void, setRNGState, (THGenerator* g, THTensor* state), run("set_rng_state", g, state))
#endif

#if defined(TH_REAL_IS_FLOAT) || defined(TH_REAL_IS_DOUBLE)
#define LT_CURVE(name) LT_UNARY(name, name)
LT_CURVE(exp) LT_CURVE(log) LT_CURVE(log1p) LT_CURVE(sqrt) LT_CURVE(rsqrt) LT_CURVE(sigmoid)
LT_CURVE(sin) LT_CURVE(cos) LT_CURVE(tan) LT_CURVE(asin) LT_CURVE(acos) LT_CURVE(atan)
LT_CURVE(sinh) LT_CURVE(cosh) LT_CURVE(tanh)
LT_CURVE(floor) LT_CURVE(ceil) LT_CURVE(round) LT_CURVE(trunc) LT_CURVE(frac)
LT_UNARY(cinv, reciprocal)
LT_WITH_NUMBER(THTensor, pow, pow_scalar)
LT_WITH_TENSOR(THTensor, atan2, atan2)
LT_F(void, lgamma, (THTensor* out, THTensor* x), log_gamma<real>(tensor(out), tensor(x)))
LT_F(void, tpow, (THTensor* out, real base, THTensor* x), run("scalar_pow", out, x, base))
LT_F(void, lerp, (THTensor* out, THTensor* x, THTensor* y, real share), run("lerp", out, x, y, share))
LT_F(void, linspace, (THTensor* out, real first, real last, long count),
     run("linspace", out, first, last, count))
LT_F(void, logspace, (THTensor* out, real first, real last, long count),
     run("logspace", out, first, last, count))

#define LT_SPREAD(name, root)                                                           \
  LT_F(void, name, (THTensor* out, THTensor* x, int d, int biased, int keep),           \
       run("variance", out, x, d, biased != 0, root), drop(d, keep, out))               \
  LT_F(accreal, name##all, (THTensor* x, int biased),                                   \
       ask<double>("variance_all", x, biased != 0, root))
LT_SPREAD(var, false)
LT_SPREAD(std, true)
LT_REDUCTION(mean)
LT_TOTAL(accreal, meanall, mean_all)
LT_F(void, norm, (THTensor* out, THTensor* x, real p, int d, int keep),
     run("norm", out, x, p, d), drop(d, keep, out))
LT_F(accreal, normall, (THTensor* x, real p), ask<double>("norm_all", x, p))
LT_F(accreal, dist, (THTensor* x, THTensor* y, real p), ask<double>("dist", x, y, p))
LT_F(void, renorm, (THTensor* out, THTensor* x, real p, int d, real most),
     run("renorm", out, x, p, d, most))
LT_F(void, histc, (THTensor* out, THTensor* x, long bins, real low, real high),
     run("histogram", out, x, bins, low, high, false))
LT_F(void, bhistc, (THTensor* out, THTensor* x, long bins, real low, real high),
     run("histogram", out, x, bins, low, high, true))

#define LT_DRAW_BY_TWO(name, kernel) \
  LT_F(void, name, (THTensor* x, THGenerator* g, double a, double b), run(#kernel, x, g, a, b))
LT_DRAW_BY_TWO(uniform, uniform)
LT_DRAW_BY_TWO(normal, normal)
LT_DRAW_BY_TWO(logNormal, log_normal)
LT_DRAW_BY_TWO(cauchy, cauchy)
LT_DRAW(exponential, exponential)
LT_F(void, rand, (THTensor* out, THGenerator* g, THLongStorage* sizes),
     run("rand", out, g, Packed(sizes_only(list(sizes)))))
LT_F(void, randn, (THTensor* out, THGenerator* g, THLongStorage* sizes),
     run("randn", out, g, Packed(sizes_only(list(sizes)))))
LT_F(void, multinomial, (THLongTensor* out, THGenerator* g, THTensor* weights, int count, int replace),
     run("multinomial", out, g, weights, count, replace != 0, kFrom0))

#undef LT_CURVE
#undef LT_DRAW_BY_TWO
#undef LT_SPREAD
#endif

#undef LT_BINARY
#undef LT_BY_INDEX
#undef LT_CHOICE
#undef LT_COMPARISON
#undef LT_DRAW
#undef LT_F
#undef LT_FILL_BY_INDEX
#undef LT_PRODUCT
#undef LT_REDUCTION
#undef LT_TOTAL
#undef LT_UNARY
#undef LT_WITH_NUMBER
#undef LT_WITH_TENSOR
