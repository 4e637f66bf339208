/* THFloatTensor and its siblings, which are lt_tensor with a typed `storage`. */
#ifndef LUATORCH_TH_TENSOR_H
#define LUATORCH_TH_TENSOR_H

#include "THRandom.h"
#include "THStorage.h"
#include "THTensorApply.h"

#define LT_TH_TENSOR(Name, Element)      \
  typedef struct TH##Name##Tensor {      \
    LT_TENSOR_FIELDS(TH##Name##Storage); \
  } TH##Name##Tensor;
LT_TH_EACH_TYPE(LT_TH_TENSOR)

#define THTensor TH_CONCAT_3(TH, Real, Tensor)
#define THTensor_(name) TH_CONCAT_4(TH, Real, Tensor_, name)

enum { TH_TENSOR_REFCOUNTED = 1 };

/* Elements with no check at all. */
#define LT_TH_AT(x, offset) ((x)->storage->data[(x)->storageOffset + (offset)])
#define LT_TH_STEP(x, d, i) ((i) * (x)->stride[d])
#define THTensor_fastGet1d(x, i) LT_TH_AT(x, LT_TH_STEP(x, 0, i))
#define THTensor_fastGet2d(x, i, j) LT_TH_AT(x, LT_TH_STEP(x, 0, i) + LT_TH_STEP(x, 1, j))
#define THTensor_fastGet3d(x, i, j, k) (&THTensor_fastGet2d(x, i, j))[LT_TH_STEP(x, 2, k)]
#define THTensor_fastGet4d(x, i, j, k, l) (&THTensor_fastGet3d(x, i, j, k))[LT_TH_STEP(x, 3, l)]
#define THTensor_fastSet1d(x, i, value) (THTensor_fastGet1d(x, i) = (value))
#define THTensor_fastSet2d(x, i, j, value) (THTensor_fastGet2d(x, i, j) = (value))
#define THTensor_fastSet3d(x, i, j, k, value) (THTensor_fastGet3d(x, i, j, k) = (value))
#define THTensor_fastSet4d(x, i, j, k, l, value) (THTensor_fastGet4d(x, i, j, k, l) = (value))

#define TH_GENERIC_FILE "functions/tensor.h"
#include "every_type.h"
#define TH_GENERIC_FILE "functions/maths.h"
#include "THGenerateAllTypes.h"
#define TH_GENERIC_FILE "functions/convolution.h"
#include "THGenerateAllTypes.h"
#define TH_GENERIC_FILE "functions/lapack.h"
#include "THGenerateFloatTypes.h"

#endif
