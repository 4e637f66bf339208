/* Making, viewing and copying tensors. Dimensions and indices count from 0. Whoever gets an object
 * from a `new` function frees it. A size of 0 or less ends a list of sizes, and a negative stride is
 * computed. Where a view's source is NULL, the tensor itself is changed. */
#define LT_F(result, name, ...) LT_TH_FUNCTION(result, THTensor_(name), __VA_ARGS__)

LT_F(THTensor*, new, (void), hand_over(Tensor(kType<real>)))
LT_F(THTensor*, newWithTensor, (THTensor* x), hand_over(tensor(x)))
LT_F(THTensor*, newClone, (THTensor* x), hand_over(tensor(x).clone()))
LT_F(THTensor*, newContiguous, (THTensor* x), contiguous(tensor(x)))
LT_F(void, retain, (THTensor* x), hold(x))
LT_F(void, free, (THTensor* x), let_go(x))
LT_F(void, freeCopyTo, (THTensor* x, THTensor* to), x == to ? void() : run("copy", to, x), let_go(x))

LT_F(real*, data, (const THTensor* x), Pointer(tensor(x).bytes()))
LT_F(THStorage*, storage, (const THTensor* x), Pointer(tensor(x).storage))
LT_F(ptrdiff_t, storageOffset, (const THTensor* x), tensor(x).storageOffset)
LT_F(int, nDimension, (const THTensor* x), tensor(x).dim())
LT_F(ptrdiff_t, nElement, (const THTensor* x), tensor(x).numel())
LT_F(long, size, (const THTensor* x, int d), tensor(x).require_dim(d), x->size[d])
LT_F(long, stride, (const THTensor* x, int d), tensor(x).require_dim(d), x->stride[d])
LT_F(THLongStorage*, newSizeOf, (THTensor* x), long_storage(tensor(x).shape()))
LT_F(THLongStorage*, newStrideOf, (THTensor* x), long_storage(tensor(x).strides()))
LT_F(int, isContiguous, (const THTensor* x), tensor(x).is_contiguous())
LT_F(int, isSameSizeAs, (const THTensor* x, const THTensor* y), tensor(x).has_shape_of(tensor(y)))
LT_F(int, isSize, (const THTensor* x, const THLongStorage* sizes), tensor(x).shape() == list(sizes))
LT_F(int, isSetTo, (const THTensor* x, const THTensor* y), ask<bool>("is_set_to", x, y))
LT_F(THDescBuff, sizeDesc, (const THTensor* x), describe(Piece(tensor(x)).text()))
LT_F(THDescBuff, desc, (const THTensor* x), describe(tensor(x)))

LT_F(void, resizeAs, (THTensor* x, THTensor* like), tensor(x).resize_as(tensor(like)))
LT_F(void, resize, (THTensor* x, THLongStorage* sizes, THLongStorage* strides),
     resize(x, list(sizes), list(strides)))
LT_F(void, resizeNd, (THTensor* x, int dims, long* sizes, long* strides),
     resize(x, Shape(sizes, dims), Shape(strides, strides ? dims : 0)))
LT_F(void, resize1d, (THTensor* x, long a), resize(x, {a}))
LT_F(void, resize2d, (THTensor* x, long a, long b), resize(x, {a, b}))
LT_F(void, resize3d, (THTensor* x, long a, long b, long c), resize(x, {a, b, c}))
LT_F(void, resize4d, (THTensor* x, long a, long b, long c, long d), resize(x, {a, b, c, d}))
LT_F(void, resize5d, (THTensor* x, long a, long b, long c, long d, long e),
     resize(x, {a, b, c, d, e}))

#define LT_NEW(...) hand_over(view_of(kType<real>, __VA_ARGS__))
LT_F(THTensor*, newWithSize, (THLongStorage* sizes, THLongStorage* strides),
     LT_NEW(nullptr, 0, list(sizes), list(strides)))
LT_F(THTensor*, newWithSize1d, (long a), LT_NEW(nullptr, 0, {a}))
LT_F(THTensor*, newWithSize2d, (long a, long b), LT_NEW(nullptr, 0, {a, b}))
LT_F(THTensor*, newWithSize3d, (long a, long b, long c), LT_NEW(nullptr, 0, {a, b, c}))
LT_F(THTensor*, newWithSize4d, (long a, long b, long c, long d), LT_NEW(nullptr, 0, {a, b, c, d}))

/* newWithStorage<suffix>(s, offset, ...) and setStorage<suffix>(x, s, offset, ...). */
#define LT_LIST(...) __VA_ARGS__
#define LT_OVER_STORAGE(suffix, parameters, ...)                                                \
  LT_F(THTensor*, newWithStorage##suffix, (THStorage* s, ptrdiff_t offset, LT_LIST parameters), \
       LT_NEW(s, offset, __VA_ARGS__))                                                          \
  LT_F(void, setStorage##suffix, (THTensor* x, THStorage* s, ptrdiff_t offset, LT_LIST parameters), \
       tensor(x).set(view_of(kType<real>, s, offset, __VA_ARGS__)))
LT_OVER_STORAGE(, (THLongStorage* sizes, THLongStorage* strides), list(sizes), list(strides))
LT_OVER_STORAGE(Nd, (int dims, long* sizes, long* strides),
                Shape(sizes, dims), Shape(strides, strides ? dims : 0))
LT_OVER_STORAGE(1d, (long a, long a_stride), {a}, {a_stride})
LT_OVER_STORAGE(2d, (long a, long a_stride, long b, long b_stride), {a, b}, {a_stride, b_stride})
LT_OVER_STORAGE(3d, (long a, long a_stride, long b, long b_stride, long c, long c_stride),
                {a, b, c}, {a_stride, b_stride, c_stride})
LT_OVER_STORAGE(4d, (long a, long a_stride, long b, long b_stride, long c, long c_stride, long d,
                     long d_stride), {a, b, c, d}, {a_stride, b_stride, c_stride, d_stride})

/* name(out, x, ...) makes `out` the view, and newName(x, ...) returns it. */
#define LT_VIEW(name, Name, parameters, ...)                                           \
  LT_F(void, name, (THTensor* out, THTensor* x, LT_LIST parameters),                   \
       tensor(out).set(name##_view(tensor(x ? x : out), __VA_ARGS__)))                 \
  LT_F(THTensor*, new##Name, (THTensor* x, LT_LIST parameters),                        \
       hand_over(name##_view(tensor(x), __VA_ARGS__)))
LT_VIEW(narrow, Narrow, (int d, long first, long count), d, first, count)
LT_VIEW(select, Select, (int d, long index), d, index)
LT_VIEW(transpose, Transpose, (int a, int b), a, b)
LT_VIEW(unfold, Unfold, (int d, long count, long step), d, count, step)
LT_VIEW(expand, Expand, (THLongStorage* sizes), list(sizes))
LT_F(THTensor*, newView, (THTensor* x, THLongStorage* sizes), hand_over(tensor(x).view(list(sizes))))
LT_F(void, set, (THTensor* out, THTensor* x), tensor(out).set(tensor(x)))
LT_F(void, squeeze, (THTensor* out, THTensor* x), run("squeeze", out, x ? x : out))
LT_F(void, squeeze1d, (THTensor* out, THTensor* x, int d), run("squeeze_dim", out, x ? x : out, d))
LT_F(void, unsqueeze1d, (THTensor* out, THTensor* x, int d),
     tensor(out).set(tensor(x ? x : out).unsqueeze(d)))

#define LT_ELEMENT(suffix, parameters, ...)                                  \
  LT_F(real, get##suffix, (const THTensor* x, LT_LIST parameters),           \
       *static_cast<real*>(element(tensor(x), {__VA_ARGS__})))               \
  LT_F(void, set##suffix, (THTensor* x, LT_LIST parameters, real value),     \
       void(*static_cast<real*>(element(tensor(x), {__VA_ARGS__})) = value))
LT_ELEMENT(1d, (long i), i)
LT_ELEMENT(2d, (long i, long j), i, j)
LT_ELEMENT(3d, (long i, long j, long k), i, j, k)
LT_ELEMENT(4d, (long i, long j, long k, long l), i, j, k, l)

#define LT_COPY(name, From) LT_F(void, name, (THTensor* to, From* from), run("copy", to, from))
#define LT_COPY_FROM(Name, Element) LT_COPY(copy##Name, TH##Name##Tensor)
LT_COPY(copy, THTensor)
LT_TH_EACH_TYPE(LT_COPY_FROM)

#undef LT_COPY
#undef LT_COPY_FROM
#undef LT_ELEMENT
#undef LT_F
#undef LT_LIST
#undef LT_NEW
#undef LT_OVER_STORAGE
#undef LT_VIEW
