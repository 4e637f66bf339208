/* Includes TH_GENERIC_FILE for each element type but Half. */
#define TH_REAL_IS_BYTE
#include "instantiate.h"
#define TH_REAL_IS_CHAR
#include "instantiate.h"
#define TH_REAL_IS_SHORT
#include "instantiate.h"
#define TH_REAL_IS_INT
#include "instantiate.h"
#define TH_REAL_IS_LONG
#include "instantiate.h"
#define TH_REAL_IS_FLOAT
#include "instantiate.h"
#define TH_REAL_IS_DOUBLE
#include "instantiate.h"
#undef TH_GENERIC_FILE
