/* BLAS, whose matrices are stored by columns, and loops over contiguous arrays. */
#define LT_BLAS(result, name, ...) LT_TH_FUNCTION(result, THBlas_(name), __VA_ARGS__)

LT_BLAS(void, scal, (long n, real scale, real* x, long x_step),
        pairs(n, x, x_step, x, x_step, [=](real& a, real&) { a = scale == 0 ? 0 : a * scale; }))
LT_BLAS(void, swap, (long n, real* x, long x_step, real* y, long y_step),
        pairs(n, x, x_step, y, y_step, [](real& a, real& b) { std::swap(a, b); }))
LT_BLAS(void, copy, (long n, real* x, long x_step, real* y, long y_step),
        pairs(n, x, x_step, y, y_step, [](real& a, real& b) { b = a; }))
LT_BLAS(void, axpy, (long n, real scale, real* x, long x_step, real* y, long y_step),
        pairs(n, x, x_step, y, y_step, [=](real& a, real& b) { b += scale * a; }))
LT_BLAS(real, dot, (long n, real* x, long x_step, real* y, long y_step), dot(n, x, x_step, y, y_step))
LT_BLAS(void, gemv, (char transpose, long m, long n, real alpha, real* a, long a_step, real* x,
                     long x_step, real beta, real* y, long y_step),
        multiply(kType<real>, beta, vector(y, transposes(transpose) ? n : m, y_step), alpha,
                 turned(Matrix{a, m, n, 1, a_step}, transposes(transpose)),
                 vector(x, transposes(transpose) ? m : n, x_step)))
LT_BLAS(void, ger, (long m, long n, real alpha, real* x, long x_step, real* y, long y_step, real* a,
                    long a_step),
        multiply(kType<real>, 1, Matrix{a, m, n, 1, a_step}, alpha, vector(x, m, x_step),
                 turned(vector(y, n, y_step), true)))
LT_BLAS(void, gemm, (char transpose_a, char transpose_b, long m, long n, long k, real alpha, real* a,
                     long a_step, real* b, long b_step, real beta, real* c, long c_step),
        multiply(kType<real>, beta, Matrix{c, m, n, 1, c_step}, alpha,
                 operand(a, m, k, a_step, transpose_a), operand(b, k, n, b_step, transpose_b)))

#define LT_LIST(...) __VA_ARGS__
#define LT_VECTOR(name, parameters, value)                                              \
  LT_TH_FUNCTION(void, THVector_(name), (real* out, LT_LIST parameters, const ptrdiff_t n), \
                 count_to(n, [=](ptrdiff_t i) { out[i] = value; }))
LT_VECTOR(fill, (const real c), c)
LT_VECTOR(copy, (const real* x), x[i])
LT_VECTOR(adds, (const real* x, const real c), x[i] + c)
LT_VECTOR(muls, (const real* x, const real c), x[i] * c)
LT_VECTOR(divs, (const real* x, const real c), quotient(x[i], c))
LT_VECTOR(cadd, (const real* x, const real* y, const real c), x[i] + c * y[i])
LT_VECTOR(cmul, (const real* x, const real* y), x[i] * y[i])
LT_VECTOR(cdiv, (const real* x, const real* y), quotient(x[i], y[i]))

#undef LT_BLAS
#undef LT_LIST
#undef LT_VECTOR
