/* Functions of single numbers. */
#ifndef LUATORCH_TH_MATH_H
#define LUATORCH_TH_MATH_H

#include "THGeneral.h"

#define LT_TH_SCALARS(f, Number)                                                              \
  static __inline__ Number TH_frac##f(Number x) { return x - __builtin_trunc##f(x); }         \
  static __inline__ Number TH_rsqrt##f(Number x) { return 1 / __builtin_sqrt##f(x); }         \
  static __inline__ Number TH_sigmoid##f(Number x) { return 1 / (1 + __builtin_exp##f(-x)); } \
  static __inline__ Number TH_lerp##f(Number from, Number to, Number share) {                 \
    return from + share * (to - from);                                                        \
  }
LT_TH_SCALARS(, double)
LT_TH_SCALARS(f, float)

#define THLog1p(x) log1p(x)
#define THLog2Pi 1.8378770664093456
#define THLogOne 0.0
#define THLogZero (-DBL_MAX)

/* log(exp(a) + exp(b)) and log(exp(a) - exp(b)), without overflow. */
TH_API double THLogAdd(double a, double b);
TH_API double THLogSub(double a, double b);
/* exp(-x) for x >= 0, to two or three digits, and 0 from x = 13. */
TH_API double THExpMinusApprox(double x);

#endif
