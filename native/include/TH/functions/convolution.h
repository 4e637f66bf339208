/* Correlation and convolution of planes (2D) and volumes (3D), as layers did it before THNN. */

/* On arrays: out += alpha * (x with kernel). "Rev" spaces the kernel's elements by the steps, which
 * gives the gradient of a strided layer's weights. */
#define LT_ARRAYS(name2, name3, method)                                                            \
  LT_TH_FUNCTION(void, THTensor_(name2), (real* out, real alpha, real* x, long h, long w,          \
                 real* kernel, long kh, long kw, long step_h, long step_w),                        \
                 accumulate(out, alpha, x, kernel, Geometry{{1, h, w}, {1, kh, kw},                \
                                                            {1, step_h, step_w}, method}))         \
  LT_TH_FUNCTION(void, THTensor_(name3), (real* out, real alpha, real* x, long t, long h, long w,  \
                 real* kernel, long kt, long kh, long kw, long step_t, long step_h, long step_w),  \
                 accumulate(out, alpha, x, kernel, Geometry{{t, h, w}, {kt, kh, kw},               \
                                                            {step_t, step_h, step_w}, method}))
LT_ARRAYS(validXCorr2Dptr, validXCorr3Dptr, method_of("V", "X"))
LT_ARRAYS(validConv2Dptr, validConv3Dptr, method_of("V", "C"))
LT_ARRAYS(fullXCorr2Dptr, fullXCorr3Dptr, method_of("F", "X"))
LT_ARRAYS(fullConv2Dptr, fullConv3Dptr, method_of("F", "C"))
LT_ARRAYS(validXCorr2DRevptr, validXCorr3DRevptr, kSpaced)

/* On tensors: out = beta * out + alpha * (x with kernels). `region` is "V" for valid or "F" for full,
 * and `kind` is "X" for correlation or "C" for convolution. The three lists of letters name the
 * leading dimensions of out, x and kernels; one that out lacks is summed over. */
#define LT_LIST(...) __VA_ARGS__
#define LT_TENSORS(name, letters, parameters, ...)                                                 \
  LT_TH_FUNCTION(void, THTensor_(name), (THTensor* out, real beta, real alpha, THTensor* x,        \
                 THTensor* kernels, LT_LIST parameters),                                           \
                 convolve(out, beta, alpha, x, kernels, {LT_LIST letters}, __VA_ARGS__))
#define LT_2D(name, ...)                                                                           \
  LT_TENSORS(conv2D##name, (__VA_ARGS__), (long h, long w, const char* region, const char* kind),  \
             {h, w}, method_of(region, kind))
#define LT_3D(name, ...)                                                                           \
  LT_TENSORS(conv3D##name, (__VA_ARGS__),                                                          \
             (long t, long h, long w, const char* region, const char* kind),                       \
             {t, h, w}, method_of(region, kind))
#define LT_BOTH(name, ...) LT_2D(name, __VA_ARGS__) LT_3D(name, __VA_ARGS__)
LT_BOTH(mul, "", "", "")
LT_BOTH(cmul, "i", "i", "i")
LT_BOTH(ger, "oi", "i", "o")
LT_BOTH(mv, "o", "i", "oi")
LT_2D(mm, "bo", "bi", "oi")
LT_TENSORS(conv2DRevger, ("oi", "i", "o"), (long h, long w), {h, w}, kSpaced)
LT_TENSORS(conv2DRevgerm, ("oi", "bi", "bo"), (long h, long w), {h, w}, kSpaced)
LT_TENSORS(conv3DRevger, ("oi", "i", "o"), (long t, long h, long w), {t, h, w}, kSpaced)

#undef LT_2D
#undef LT_3D
#undef LT_ARRAYS
#undef LT_BOTH
#undef LT_LIST
#undef LT_TENSORS
