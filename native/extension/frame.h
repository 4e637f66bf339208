// Calls a kernel's entry point, whose parameters are known only at run time.
//
// The two ABIs that luatorch runs on, System V's for x86-64 and Linux's for AArch64, pass such
// parameters alike. Integers and pointers fill one set of registers and doubles another. Those that
// find no register go on the stack in their order, eight bytes each, and the caller removes them.
// So one prototype, with every register and a full stack, reaches any entry point.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

namespace lt::extension {

class Frame {
 public:
  static constexpr int kMostArguments = 32;

  void add(int64_t word) { (words_ < kWords ? word_[words_++] : stack_[stacked_++]) = word; }

  void add(double real) {
    if (reals_ < kReals) {
      real_[reals_++] = real;
    } else {
      std::memcpy(&stack_[stacked_++], &real, sizeof real);
    }
  }

  int call(void (*entry)()) {
    using std::make_index_sequence;
    const auto words = make_index_sequence<kWords>();
    const auto reals = make_index_sequence<kReals>();
    if (stacked_ == 0) return call(entry, words, reals, make_index_sequence<0>());
    std::memset(stack_ + stacked_, 0, (kMostArguments - stacked_) * sizeof *stack_);
    return call(entry, words, reals, make_index_sequence<kMostArguments>());
  }

 private:
#if defined(__x86_64__)
  static constexpr int kWords = 6, kReals = 8;
#elif defined(__aarch64__)
  static constexpr int kWords = 8, kReals = 8;
#endif

  template <class T, size_t>
  using Each = T;

  template <size_t... W, size_t... R, size_t... S>
  int call(void (*entry)(), std::index_sequence<W...>, std::index_sequence<R...>,
           std::index_sequence<S...>) const {
    using Entry = int (*)(Each<int64_t, W>..., Each<double, R>..., Each<int64_t, S>...);
    return reinterpret_cast<Entry>(entry)(word_[W]..., real_[R]..., stack_[S]...);
  }

  int64_t word_[kWords] = {}, stack_[kMostArguments];
  double real_[kReals] = {};
  int words_ = 0, reals_ = 0, stacked_ = 0;
};

}  // namespace lt::extension
