/* Linear algebra. Each calls Lua's function, so it works in a function of a Lua module, and not in
 * one that the FFI called. An input that is NULL is taken from the result of its shape. */
#define LT_F(name, lua_name, parameters, ...) \
  LT_TH_FUNCTION(void, THTensor_(name), parameters, call_torch(#lua_name, {__VA_ARGS__}))

LT_F(gesv, gesv, (THTensor* x, THTensor* lu, THTensor* b, THTensor* a), x, lu, b ? b : x, a ? a : lu)
LT_F(gels, gels, (THTensor* x, THTensor* qr, THTensor* b, THTensor* a), x, qr, b ? b : x, a ? a : qr)
LT_F(trtrs, trtrs, (THTensor* x, THTensor* copy, THTensor* b, THTensor* a, const char* triangle,
                    const char* transpose, const char* unit),
     x, copy, b ? b : x, a ? a : copy, triangle, transpose, unit)
LT_F(getri, inverse, (THTensor* out, THTensor* a), out, a ? a : out)
LT_F(syev, symeig, (THTensor* values, THTensor* vectors, THTensor* a, const char* job,
                    const char* triangle), values, vectors, a ? a : vectors, job, triangle)
LT_F(geev, eig, (THTensor* values, THTensor* vectors, THTensor* a, const char* job),
     values, vectors, a, job)
LT_F(gesvd, svd, (THTensor* u, THTensor* s, THTensor* v, THTensor* a, const char* job), u, s, v, a, job)
LT_F(potrf, potrf, (THTensor* out, THTensor* a, const char* triangle), out, a ? a : out, triangle)
LT_F(potri, potri, (THTensor* out, THTensor* a, const char* triangle), out, a ? a : out, triangle)
LT_F(potrs, potrs, (THTensor* x, THTensor* b, THTensor* factor, const char* triangle),
     x, b ? b : x, factor, triangle)
LT_F(pstrf, pstrf, (THTensor* out, THIntTensor* pivots, THTensor* a, const char* triangle,
                    real tolerance), out, pivots, a ? a : out, triangle, tolerance)
LT_F(qr, qr, (THTensor* q, THTensor* r, THTensor* a), q, r, a)
LT_F(geqrf, geqrf, (THTensor* out, THTensor* tau, THTensor* a), out, tau, a ? a : out)
LT_F(orgqr, orgqr, (THTensor* q, THTensor* a, THTensor* tau), q, a ? a : q, tau)
LT_F(ormqr, ormqr, (THTensor* out, THTensor* a, THTensor* tau, THTensor* c, const char* side,
                    const char* transpose), out, a ? a : out, tau, c, side, transpose)
LT_F(match, match, (THTensor* out, THTensor* x, THTensor* y, real gain), out, x, y, gain)

#undef LT_F
