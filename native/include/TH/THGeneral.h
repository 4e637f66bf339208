/* Errors, memory, threads, and the macros that build a name for each element type. */
#ifndef LUATORCH_TH_GENERAL_H
#define LUATORCH_TH_GENERAL_H

/* Packages count on all of these. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../luatorch.h"

#ifdef __cplusplus
#define TH_EXTERNC extern "C"
#else
#define TH_EXTERNC extern
#endif
#define TH_API TH_EXTERNC __attribute__((visibility("default")))

/* An entry of the tables in functions/. What follows the parameters is the function's body, in C++,
 * which only the library compiles. */
#define LT_TH_FUNCTION(result, name, parameters, ...) TH_API result name parameters;

#define LT_TH_PASTE(a, b, c, d) a##b##c##d
#define TH_CONCAT_2(a, b) LT_TH_PASTE(a, b, , )
#define TH_CONCAT_3(a, b, c) LT_TH_PASTE(a, b, c, )
#define TH_CONCAT_4(a, b, c, d) LT_TH_PASTE(a, b, c, d)
#define LT_TH_QUOTE(a, b, c, d) #a #b #c #d
#define TH_CONCAT_STRING_2(a, b) LT_TH_QUOTE(a, b, , )
#define TH_CONCAT_STRING_3(a, b, c) LT_TH_QUOTE(a, b, c, )
#define TH_CONCAT_STRING_4(a, b, c, d) LT_TH_QUOTE(a, b, c, d)

#define THMax(a, b) ((a) > (b) ? (a) : (b))
#define THMin(a, b) ((a) < (b) ? (a) : (b))
#define TH_INDEX_BASE 1
#ifndef M_PI
#define M_PI 3.141592653589793
#endif

/* A failure leaves the C function at once, and is an error in the Lua code that called it. The
 * messages are formats of printf. `argument` counts from 1, and 0 names none. */
TH_API __attribute__((noreturn)) void lt_th_fail(const char* file, int line, int argument,
                                                 const char* format, ...);

#define THError(...) lt_th_fail(__FILE__, __LINE__, 0, __VA_ARGS__)
#define THCleanup(...) __VA_ARGS__
#define THArgCheckWithCleanup(holds, cleanup, ...)         \
  do {                                                     \
    if (!(holds)) {                                        \
      cleanup lt_th_fail(__FILE__, __LINE__, __VA_ARGS__); \
    }                                                      \
  } while (0)
#define THArgCheck(holds, ...) THArgCheckWithCleanup(holds, , __VA_ARGS__)
#define THAssert(holds) THArgCheck(holds, 0, "Assertion `%s' failed.", #holds)
#define THAssertMsg(holds, ...) THArgCheck(holds, 0, __VA_ARGS__)

/* A handler sees this thread's failures first. If it returns, the failure goes on its way. */
typedef void (*THErrorHandlerFunction)(const char* message, void* context);
typedef void (*THArgErrorHandlerFunction)(int argument, const char* message, void* context);
TH_API void THSetErrorHandler(THErrorHandlerFunction handler, void* context);
TH_API void THSetArgErrorHandler(THArgErrorHandlerFunction handler, void* context);

/* As the C library's, but they fail instead of returning NULL. No bytes give NULL. */
TH_API void* THAlloc(ptrdiff_t bytes);
TH_API void* THRealloc(void* memory, ptrdiff_t bytes);
TH_API void THFree(void* memory);

typedef struct THAllocator {
  void* (*malloc)(void* context, ptrdiff_t bytes);
  void* (*realloc)(void* context, void* memory, ptrdiff_t bytes);
  void (*free)(void* context, void* memory);
} THAllocator;
TH_API THAllocator THDefaultAllocator;

TH_API int THGetNumCores(void);
TH_API int THGetNumThreads(void);
TH_API void THSetNumThreads(int count);

#define TH_DESC_BUFF_LEN 64
typedef struct THDescBuff {
  char str[TH_DESC_BUFF_LEN];
} THDescBuff;

typedef struct THHalf {
  unsigned short x;
} THHalf;
TH_API THHalf TH_float2half(float value);
TH_API float TH_half2float(THHalf value);

/* Add returns the value from before. */
#define LT_TH_ATOMICS(Suffix, Integer)                                                 \
  LT_TH_FUNCTION(Integer, THAtomicGet##Suffix, (volatile Integer * at),                \
                 __atomic_load_n(at, __ATOMIC_SEQ_CST))                                \
  LT_TH_FUNCTION(void, THAtomicSet##Suffix, (volatile Integer * at, Integer value),    \
                 __atomic_store_n(at, value, __ATOMIC_SEQ_CST))                        \
  LT_TH_FUNCTION(Integer, THAtomicAdd##Suffix, (volatile Integer * at, Integer value), \
                 __sync_fetch_and_add(at, value))                                      \
  LT_TH_FUNCTION(Integer, THAtomicCompareAndSwap##Suffix,                              \
                 (volatile Integer * at, Integer expected, Integer value),             \
                 __sync_bool_compare_and_swap(at, expected, value))
LT_TH_ATOMICS(, int)
LT_TH_ATOMICS(Long, long)
LT_TH_ATOMICS(Ptrdiff, ptrdiff_t)
TH_API void THAtomicIncrementRef(volatile int* count);
TH_API int THAtomicDecrementRef(volatile int* count); /* whether that was the last */

#endif
