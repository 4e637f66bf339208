/* Loops over tensors of any strides. For a tensor named x, the code sees the pointer x_data.
 *
 * TH_TENSOR_APPLY runs it for each element. To stop early, set TH_TENSOR_APPLY_hasFinished and
 * break. TH_TENSOR_DIM_APPLY runs it for each row along one dimension, which starts at x_data and
 * has x_size elements, x_stride apart; TH_TENSOR_DIM_APPLY_counter holds the row's position. */
#ifndef LUATORCH_TH_TENSOR_APPLY_H
#define LUATORCH_TH_TENSOR_APPLY_H

#include "THGeneral.h"

/* A position among the rows of a tensor. */
typedef struct lt_rows {
  const lt_tensor* tensor;
  char* first;         /* of this row; NULL after the last row */
  long length, stride; /* of a row */
  int width;           /* of an element, in bytes */
  int outer, along;    /* the rows differ in the dimensions before `outer`, other than `along` */
  long position[64];
} lt_rows;

/* These check that the elements are there, and that there are as many as `leader` has, if given.
 * The first takes the longest rows that it can. */
TH_API void lt_rows_of_elements(lt_rows* rows, const void* tensor, const lt_rows* leader);
TH_API void lt_rows_along(lt_rows* rows, const void* tensor, const lt_rows* leader, int dimension);
TH_API void lt_rows_next(lt_rows* rows);

#define LT_TH_START(Element, x, start)                   \
  lt_rows x##_rows;                                      \
  Element* x##_data = (start, (Element*)x##_rows.first); \
  __attribute__((unused)) long x##_size = x##_rows.length, x##_stride = x##_rows.stride, x##_i = 0;
#define LT_TH_NEXT_ROW(Element, x) \
  (lt_rows_next(&x##_rows), x##_i = 0, x##_data = (Element*)x##_rows.first)

#define LT_TH_ELEMENTS(Element, x, leader) \
  LT_TH_START(Element, x, lt_rows_of_elements(&x##_rows, x, leader))
#define LT_TH_MORE(x) (x##_i < x##_size)
#define LT_TH_ADVANCE(x) ++x##_i, x##_data += x##_stride
#define LT_TH_TURN(Element, x) (LT_TH_MORE(x) || LT_TH_NEXT_ROW(Element, x))
#define LT_TH_EACH(x, more, advance, turn, ...) \
  int TH_TENSOR_APPLY_hasFinished = !x##_data;  \
  while (!TH_TENSOR_APPLY_hasFinished) {        \
    for (; more; (void)advance) {               \
      __VA_ARGS__                               \
    }                                           \
    if (!(turn)) break;                         \
  }

#define TH_TENSOR_APPLY(X, x, ...) \
  {LT_TH_ELEMENTS(X, x, NULL)      \
       LT_TH_EACH(x, LT_TH_MORE(x), (LT_TH_ADVANCE(x)), LT_TH_NEXT_ROW(X, x), __VA_ARGS__)}
#define TH_TENSOR_APPLY2(X, x, Y, y, ...)                                                  \
  {LT_TH_ELEMENTS(X, x, NULL) LT_TH_ELEMENTS(Y, y, &x##_rows)                              \
       LT_TH_EACH(x, LT_TH_MORE(x) && LT_TH_MORE(y), (LT_TH_ADVANCE(x), LT_TH_ADVANCE(y)), \
                  LT_TH_TURN(X, x) && LT_TH_TURN(Y, y), __VA_ARGS__)}
#define TH_TENSOR_APPLY3(X, x, Y, y, Z, z, ...)                                               \
  {LT_TH_ELEMENTS(X, x, NULL) LT_TH_ELEMENTS(Y, y, &x##_rows) LT_TH_ELEMENTS(Z, z, &x##_rows) \
       LT_TH_EACH(x, LT_TH_MORE(x) && LT_TH_MORE(y) && LT_TH_MORE(z),                         \
                  (LT_TH_ADVANCE(x), LT_TH_ADVANCE(y), LT_TH_ADVANCE(z)),                     \
                  LT_TH_TURN(X, x) && LT_TH_TURN(Y, y) && LT_TH_TURN(Z, z), __VA_ARGS__)}

#define LT_TH_ROWS(Element, x, leader, dimension) \
  LT_TH_START(Element, x, lt_rows_along(&x##_rows, x, leader, dimension))
#define LT_TH_EACH_ROW(x, next, ...)                                             \
  __attribute__((unused)) long* TH_TENSOR_DIM_APPLY_counter = x##_rows.position; \
  int TH_TENSOR_DIM_APPLY_hasFinished = 0;                                       \
  for (; x##_data && !TH_TENSOR_DIM_APPLY_hasFinished; (void)next) {             \
    __VA_ARGS__                                                                  \
  }

#define TH_TENSOR_DIM_APPLY(X, x, dimension, ...) \
  {LT_TH_ROWS(X, x, NULL, dimension) LT_TH_EACH_ROW(x, LT_TH_NEXT_ROW(X, x), __VA_ARGS__)}
#define TH_TENSOR_DIM_APPLY2(X, x, Y, y, dimension, ...)                    \
  {LT_TH_ROWS(X, x, NULL, dimension) LT_TH_ROWS(Y, y, &x##_rows, dimension) \
       LT_TH_EACH_ROW(x, (LT_TH_NEXT_ROW(X, x), LT_TH_NEXT_ROW(Y, y)), __VA_ARGS__)}
#define TH_TENSOR_DIM_APPLY3(X, x, Y, y, Z, z, dimension, ...)              \
  {LT_TH_ROWS(X, x, NULL, dimension) LT_TH_ROWS(Y, y, &x##_rows, dimension) \
       LT_TH_ROWS(Z, z, &x##_rows, dimension) LT_TH_EACH_ROW(               \
           x, (LT_TH_NEXT_ROW(X, x), LT_TH_NEXT_ROW(Y, y), LT_TH_NEXT_ROW(Z, z)), __VA_ARGS__)}

#endif
