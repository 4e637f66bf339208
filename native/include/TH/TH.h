/* Torch7's C interface to tensors, over luatorch's kernels. Packages that were written for Torch7
 * compile against it unchanged; ones that were compiled for Torch7 must be compiled again. */
#ifndef LUATORCH_TH_H
#define LUATORCH_TH_H

#include "THBlas.h"
#include "THGeneral.h"
#include "THMath.h"
#include "THRandom.h"
#include "THStorage.h"
#include "THTensor.h"
#include "THTensorApply.h"

#endif
