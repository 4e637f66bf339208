/* Includes TH_GENERIC_FILE for each element type. */
#define TH_REAL_IS_HALF
#include "instantiate.h"
/* The others: */
#include "THGenerateAllTypes.h"
