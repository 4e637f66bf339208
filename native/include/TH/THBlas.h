/* Arithmetic on plain arrays. */
#ifndef LUATORCH_TH_BLAS_H
#define LUATORCH_TH_BLAS_H

#include "THGeneral.h"

#define THBlas_(name) TH_CONCAT_4(TH, Real, Blas_, name)
#define THVector_(name) TH_CONCAT_4(TH, Real, Vector_, name)

#define TH_GENERIC_FILE "functions/arrays.h"
#include "THGenerateAllTypes.h"

#endif
