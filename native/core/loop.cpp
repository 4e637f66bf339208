#include "core/loop.h"

#include <numeric>
#include <vector>

#include "core/small_jobs.h"

namespace lt {
namespace {

// Elements per buffered run, and the shortest rows that are worth using where they lie.
constexpr int64_t kBufferLength = 512, kShortestDirectRow = 16;
constexpr int64_t kFewestShared = kGrain / 8;

// A position in a tensor whose contiguous dimensions are merged. Dimension 0 is the innermost.
class Cursor {
 public:
  void start(const Tensor& tensor, int64_t position) {
    width_ = element_size(tensor.type);
    dims_ = 0;
    for (int d = tensor.dim() - 1; d >= 0; --d) {
      if (tensor.size[d] == 1) continue;
      const int64_t step = tensor.stride[d] * width_;
      if (dims_ > 0 && step == step_[dims_ - 1] * size_[dims_ - 1]) {
        size_[dims_ - 1] *= tensor.size[d];
      } else {
        size_[dims_] = tensor.size[d];
        step_[dims_++] = step;
      }
    }
    if (dims_ == 0) {
      size_[0] = 1;
      step_[dims_++] = width_;
    }
    base_ = tensor.bytes();
    offset_ = 0;
    for (int d = 0; d < dims_; ++d) {
      index_[d] = position ? position % size_[d] : 0;
      if (position) position /= size_[d];
      offset_ += index_[d] * step_[d];
    }
  }

  bool direct() const {
    return step_[0] == width_ && (dims_ == 1 || size_[0] >= kShortestDirectRow);
  }
  int64_t left_in_row() const { return size_[0] - index_[0]; }
  char* here() const { return base_ + offset_; }

  // `count` is at most left_in_row().
  void advance(int64_t count) {
    index_[0] += count;
    offset_ += count * step_[0];
    for (int d = 0; d + 1 < dims_ && index_[d] == size_[d]; ++d) {
      offset_ += step_[d + 1] - size_[d] * step_[d];
      index_[d] = 0;
      ++index_[d + 1];
    }
  }

  // Moves the next `count` elements to or from a buffer, and advances past them.
  template <bool ToBuffer>
  void transfer(char* buffer, int64_t count) {
    with_width(width_, [&](auto word) {
      using Word = decltype(word);
      Word* packed = reinterpret_cast<Word*>(buffer);
      while (count > 0) {
        const int64_t n = std::min(count, left_in_row()), step = step_[0] / int64_t{sizeof(Word)};
        Word* row = reinterpret_cast<Word*>(here());
        if (!ToBuffer) {
          for (int64_t i = 0; i < n; ++i) row[i * step] = packed[i];
        } else if (step == 0) {
          std::fill_n(packed, n, Word{*row});
        } else {
          for (int64_t i = 0; i < n; ++i) packed[i] = row[i * step];
        }
        advance(n);
        packed += n;
        count -= n;
      }
    });
  }

 private:
  char* base_;
  int64_t offset_;
  int width_, dims_;
  int64_t size_[kMaxDims], step_[kMaxDims], index_[kMaxDims];
};

void walk_strided(const Walk& walk, int64_t begin, int64_t end, int64_t longest_run) {
  Cursor cursors[kMostOperands];
  alignas(64) char buffers[kMostOperands][kBufferLength * sizeof(double)];
  char* data[kMostOperands];
  for (int i = 0; i < walk.operand_count; ++i) {
    cursors[i].start(*walk.operands[i], begin);
    if (!cursors[i].direct()) longest_run = std::min(longest_run, kBufferLength);
  }
  const bool writes = walk.mode != Walk::kRead;
  while (begin < end) {
    int64_t count = std::min(longest_run, end - begin);
    for (int i = 0; i < walk.operand_count; ++i) {
      if (cursors[i].direct()) count = std::min(count, cursors[i].left_in_row());
    }
    for (int i = 0; i < walk.operand_count; ++i) {
      data[i] = cursors[i].direct() ? cursors[i].here() : buffers[i];
      if (cursors[i].direct()) {
        cursors[i].advance(count);
      } else if (i > 0 || !writes) {
        cursors[i].transfer<true>(buffers[i], count);
      }
    }
    walk.run(walk.context, data, count);
    if (writes && !cursors[0].direct()) cursors[0].transfer<false>(buffers[0], count);
    begin += count;
  }
}

// The element count if the tensor is contiguous, else -1.
int64_t dense_count(const Tensor& tensor) {
  int64_t count = 1;
  for (int d = tensor.dim() - 1; d >= 0; --d) {
    if (tensor.stride[d] != count && tensor.size[d] != 1) return -1;
    count *= tensor.size[d];
  }
  return tensor.dim() ? count : 0;
}

// Tensor::bytes for a contiguous tensor whose element count is known.
char* dense_bytes(const Tensor& tensor, int64_t count) {
  const lt_storage* storage = tensor.storage;
  if (!storage || storage->device > 0 || tensor.storageOffset < 0 ||
      count > storage->size - tensor.storageOffset) {
    return tensor.bytes();  // which raises the error
  }
  return static_cast<char*>(storage->data) + tensor.storageOffset * element_size(tensor.type);
}

bool same_elements(const Tensor& a, const Tensor& b) {
  if (a.bytes() != b.bytes() || a.type != b.type) return false;
  if (a.is_contiguous() && b.is_contiguous()) return true;
  return a.has_shape_of(b) && std::equal(a.stride, a.stride + a.dim(), b.stride);
}

bool order_matters(const Walk& walk) {
  const Tensor& out = *walk.operands[0];
  for (int i = 1; i < walk.operand_count; ++i) {
    const Tensor& in = *walk.operands[i];
    if (&in != &out && may_overlap(out, in) && !same_elements(out, in)) return true;
  }
  return may_self_overlap(out);
}

// The common case, which must cost little: contiguous operands that coincide or lie apart.
bool walk_dense(const Walk& walk, int64_t grain) {
  const Tensor& out = *walk.operands[0];
  const int64_t count = dense_count(out);
  if (count <= 0) return false;
  char* data[kMostOperands];
  data[0] = dense_bytes(out, count);
  const int64_t out_bytes = count * element_size(out.type);
  for (int i = 1; i < walk.operand_count; ++i) {
    const Tensor& in = *walk.operands[i];
    data[i] = data[0];
    if (&in == &out) continue;
    if (dense_count(in) != count) return false;
    data[i] = dense_bytes(in, count);
    const int64_t gap = reinterpret_cast<intptr_t>(data[i]) - reinterpret_cast<intptr_t>(data[0]);
    const bool apart = gap >= out_bytes || -gap >= count * element_size(in.type);
    if (!apart && (gap != 0 || in.type != out.type)) return false;
  }
  if (count / 2 < grain) {
    walk.run(walk.context, data, count);
    return true;
  }
  parallel_for(count, grain, [&](int64_t begin, int64_t end) {
    char* part[kMostOperands];
    for (int i = 0; i < walk.operand_count; ++i) {
      part[i] = data[i] + begin * element_size(walk.operands[i]->type);
    }
    walk.run(walk.context, part, end - begin);
  });
  return true;
}

// The next most common: matrices of one size whose rows are contiguous, such as the gates of a
// recurrent cell.
bool walk_rows(const Walk& walk, int64_t grain) {
  int64_t rows = 0, width = 0, pitch[kMostOperands];
  for (int i = 0; i < walk.operand_count; ++i) {
    const Tensor& x = *walk.operands[i];
    if (x.dim() != 2 || x.stride[1] != 1 || (i > 0 && (x.size[0] != rows || x.size[1] != width)))
      return false;
    rows = x.size[0], width = x.size[1], pitch[i] = x.stride[0] * element_size(x.type);
  }
  if (width < kShortestDirectRow || rows < 2 * thread_count()) return false;
  if (walk.mode != Walk::kRead && order_matters(walk)) return false;
  char* first[kMostOperands];
  for (int i = 0; i < walk.operand_count; ++i) first[i] = walk.operands[i]->bytes();
  parallel_for(rows, grain / width, [&](int64_t begin, int64_t end) {
    const Walk local = walk;
    char* data[kMostOperands];
    for (int64_t row = begin; row < end; ++row) {
      for (int i = 0; i < local.operand_count; ++i) data[i] = first[i] + row * pitch[i];
      local.run(local.context, data, width);
    }
  });
  return true;
}

// Operands of one shape can be walked in the order in which the result lies in memory.
// Returns them so permuted, or nothing if row-major order is as good.
std::vector<Tensor> in_memory_order(const Walk& walk) {
  const Tensor& out = *walk.operands[0];
  if (out.dim() < 2 || out.stride[out.dim() - 1] == 1 || out.numel() < kBufferLength) return {};
  for (int i = 1; i < walk.operand_count; ++i) {
    if (!walk.operands[i]->has_shape_of(out)) return {};
  }
  int order[kMaxDims];
  std::iota(order, order + out.dim(), 0);
  std::sort(order, order + out.dim(), [&](int a, int b) { return out.stride[a] > out.stride[b]; });
  std::vector<Tensor> permuted;
  permuted.reserve(walk.operand_count);
  for (int i = 0; i < walk.operand_count; ++i) {
    Tensor& view = permuted.emplace_back(*walk.operands[i]);
    for (int d = 0; d < out.dim(); ++d) {
      view.size[d] = walk.operands[i]->size[order[d]];
      view.stride[d] = walk.operands[i]->stride[order[d]];
    }
  }
  return permuted;
}

// Out of line, so that the dense case does not pay for this one's stack frame.
[[gnu::noinline]] void walk_any(const Walk& walk, int64_t grain) {
  const Tensor* const* operands = walk.operands;
  for (int i = 1; i < walk.operand_count; ++i) require_same_count(*operands[0], *operands[i]);
  const int64_t count = operands[0]->numel();
  if (count == 0) return;
  if (walk.mode != Walk::kRead && order_matters(walk)) return walk_strided(walk, 0, count, 1);

  const std::vector<Tensor> views =
      walk.mode == Walk::kWriteAnyOrder ? in_memory_order(walk) : std::vector<Tensor>();
  const Tensor* chosen[kMostOperands];
  for (int i = 0; i < walk.operand_count; ++i) chosen[i] = views.empty() ? operands[i] : &views[i];
  const Walk ordered{chosen, walk.operand_count, walk.mode, walk.run, walk.context};
  parallel_for(count, grain,
               [&](int64_t begin, int64_t end) { walk_strided(ordered, begin, end, count); });
}

}  // namespace

void Walk::range(int64_t begin, int64_t end) const {
  for (int i = 1; i < operand_count; ++i) require_same_count(*operands[0], *operands[i]);
  if (begin < end) walk_strided(*this, begin, end, end - begin);
}

void Walk::all(int64_t grain) const {
  if (mode != kWriteAnyOrder) {
    grain = INT64_MAX;
  } else if (const int64_t count = operands[0]->numel();
             count >= kFewestShared && count / 2 < grain && admit_small_job()) {
    grain = count / std::min<int64_t>(thread_count(), 2 * count / kFewestShared);
  }
  if (!walk_dense(*this, grain) && !walk_rows(*this, grain)) walk_any(*this, grain);
}

}  // namespace lt
