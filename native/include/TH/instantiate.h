/* Includes TH_GENERIC_FILE for the one element type whose TH_REAL_IS_ macro is defined. */
#if defined(TH_REAL_IS_BYTE)
#define Real Byte
#define real unsigned char
#define accreal long
#define THInf UCHAR_MAX
#elif defined(TH_REAL_IS_CHAR)
#define Real Char
#define real char
#define accreal long
#define THInf CHAR_MAX
#elif defined(TH_REAL_IS_SHORT)
#define Real Short
#define real short
#define accreal long
#define THInf SHRT_MAX
#elif defined(TH_REAL_IS_INT)
#define Real Int
#define real int
#define accreal long
#define THInf INT_MAX
#elif defined(TH_REAL_IS_LONG)
#define Real Long
#define real long
#define accreal long
#define THInf LONG_MAX
#elif defined(TH_REAL_IS_HALF)
#define Real Half
#define real THHalf
#define accreal float
#elif defined(TH_REAL_IS_FLOAT)
#define Real Float
#define real float
#define accreal double
#define THInf FLT_MAX
#elif defined(TH_REAL_IS_DOUBLE)
#define Real Double
#define real double
#define accreal double
#define THInf DBL_MAX
#endif

#ifdef TH_REAL_IS_HALF
#define TH_CONVERT_ACCREAL_TO_REAL TH_float2half
#define TH_CONVERT_REAL_TO_ACCREAL TH_half2float
#else
#define TH_CONVERT_ACCREAL_TO_REAL (real)
#define TH_CONVERT_REAL_TO_ACCREAL (accreal)
#endif

#include TH_GENERIC_FILE

#undef Real
#undef THInf
#undef TH_CONVERT_ACCREAL_TO_REAL
#undef TH_CONVERT_REAL_TO_ACCREAL
#undef accreal
#undef real
#undef TH_REAL_IS_BYTE
#undef TH_REAL_IS_CHAR
#undef TH_REAL_IS_SHORT
#undef TH_REAL_IS_INT
#undef TH_REAL_IS_LONG
#undef TH_REAL_IS_HALF
#undef TH_REAL_IS_FLOAT
#undef TH_REAL_IS_DOUBLE
