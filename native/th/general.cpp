// TH's errors, memory, threads and single numbers.
#include <cmath>
#include <cstdio>

#include "th/support.h"

namespace lt::th {
namespace {

thread_local struct {
  THErrorHandlerFunction plain;
  THArgErrorHandlerFunction of_argument;
  void *plain_context, *argument_context;
} handlers;

void copy_state(Generator& to, const Generator& from) {
  Tensor state(LT_BYTE);
  run("get_rng_state", &from, &state);
  run("set_rng_state", &to, &state);
}

}  // namespace

Failure::~Failure() {
  if (!delivered) std::fprintf(stderr, "%s\n", what());
}

void raise(const std::string& message, int argument) {
  if (argument > 0 && handlers.of_argument) {
    handlers.of_argument(argument, message.c_str(), handlers.argument_context);
  } else if (handlers.plain) {
    handlers.plain(message.c_str(), handlers.plain_context);
  }
  throw Failure(message, argument);
}

void failed_in(const char* function) {
  std::string reason;
  try {
    throw;
  } catch (const Failure&) {
    throw;
  } catch (const std::bad_alloc&) {
    reason = "not enough memory";
  } catch (const std::exception& error) {
    reason = error.what();
  }
  raise(function + (": " + reason));
}

}  // namespace lt::th

void lt_th_fail(const char* file, int line, int argument, const char* format, ...) {
  char message[2048];
  va_list values;
  va_start(values, format);
  std::vsnprintf(message, sizeof message, format, values);
  va_end(values);
  lt::th::raise(std::string(message) + " at " + file + ":" + std::to_string(line), argument);
}

// For LT_DATA.
LT_EXPORT void lt_refuse_gpu() {
  lt::th::raise("C code cannot reach the elements of a tensor on a GPU: use :float() first");
}

void THSetErrorHandler(THErrorHandlerFunction handler, void* context) {
  lt::th::handlers.plain = handler;
  lt::th::handlers.plain_context = context;
}

void THSetArgErrorHandler(THArgErrorHandlerFunction handler, void* context) {
  lt::th::handlers.of_argument = handler;
  lt::th::handlers.argument_context = context;
}

void* THAlloc(ptrdiff_t bytes) { return THRealloc(nullptr, bytes); }

void* THRealloc(void* memory, ptrdiff_t bytes) {
  if (bytes < 0) lt::th::raise("invalid memory size: " + std::to_string(bytes) + " bytes");
  if (bytes == 0) return std::free(memory), nullptr;
  void* moved = std::realloc(memory, bytes);
  if (!moved) lt::th::raise("not enough memory for " + std::to_string(bytes) + " bytes");
  return moved;
}

void THFree(void* memory) { std::free(memory); }

THAllocator THDefaultAllocator = {
    [](void*, ptrdiff_t bytes) { return THAlloc(bytes); },
    [](void*, void* memory, ptrdiff_t bytes) { return THRealloc(memory, bytes); },
    [](void*, void* memory) { THFree(memory); },
};

double THLogAdd(double a, double b) {
  if (a < b) std::swap(a, b);
  return std::isinf(a) ? a : a + std::log1p(std::exp(b - a));
}

double THLogSub(double a, double b) {
  if (a < b) lt::th::raise("THLogSub: the first logarithm is less than the second");
  return a == b ? THLogZero : a + std::log1p(-std::exp(b - a));
}

// The eighth power of a quartic for exp(x / 8), whose coefficients decide old softmaxes' digits.
double THExpMinusApprox(double x) {
  if (!(x < 13)) return 0;
  double power = 1 + x * (0.125 + x * (0.0078125 + x * (0.00032552083 + x * 1.0172526e-5)));
  for (int i = 0; i < 3; ++i) power *= power;
  return 1 / power;
}

// clang-format off
LT_TH_FUNCTION(int, THGetNumCores, (), ask<int>("core_count"))
LT_TH_FUNCTION(int, THGetNumThreads, (), ask<int>("thread_count"))
LT_TH_FUNCTION(void, THSetNumThreads, (int count), run("set_thread_count", count))
LT_TH_FUNCTION(THHalf, TH_float2half, (float value), THHalf{Half::from_float(value).bits})
LT_TH_FUNCTION(float, TH_half2float, (THHalf value), Half{value.x}.to_float())
LT_TH_FUNCTION(void, THAtomicIncrementRef, (volatile int* count), void(THAtomicAdd(count, 1)))
LT_TH_FUNCTION(int, THAtomicDecrementRef, (volatile int* count), THAtomicAdd(count, -1) == 1)
LT_TH_ATOMICS(, int)
LT_TH_ATOMICS(Long, long)
LT_TH_ATOMICS(Ptrdiff, ptrdiff_t)
#include "TH/functions/generator.h"
// clang-format on
