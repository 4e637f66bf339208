/* Includes TH_GENERIC_FILE for Float and Double. */
#define TH_REAL_IS_FLOAT
#include "instantiate.h"
#define TH_REAL_IS_DOUBLE
#include "instantiate.h"
#undef TH_GENERIC_FILE
