// The cursor beneath TH_TENSOR_APPLY and TH_TENSOR_DIM_APPLY.
#include "th/support.h"

namespace lt::th {
namespace {

static_assert(std::size(lt_rows{}.position) == kMaxDims);

void start(lt_rows& rows, const Tensor& x, int outer, int along, int64_t length, int64_t stride) {
  rows.tensor = &x;
  rows.first = x.bytes();
  rows.length = length;
  rows.stride = stride;
  rows.width = element_size(x.type);
  rows.outer = outer;
  rows.along = along;
  std::fill_n(rows.position, x.dim(), 0);
}

void start_elements(lt_rows& rows, const Tensor& x, const lt_rows* leader) {
  if (leader) require_same_count(tensor(leader->tensor), x);
  int outer = x.dim();
  int64_t length = 1, stride = 1;
  for (; outer > 0; --outer) {
    const int d = outer - 1;
    if (length == 1) stride = x.stride[d];
    if (x.size[d] != 1 && x.stride[d] != length * stride) break;
    length *= x.size[d];
  }
  start(rows, x, outer, -1, length, stride);
}

void start_along(lt_rows& rows, const Tensor& x, const lt_rows* leader, int d) {
  x.require_dim(d);
  if (leader) {
    const Tensor& other = tensor(leader->tensor);
    require(x.shape().with(d, 0) == other.shape().with(d, 0), "inconsistent tensor size: ", other,
            " and ", x, " may differ only in dimension ", d + 1);
  }
  start(rows, x, x.dim(), d, x.size[d], x.stride[d]);
}

template <class Body>
void on_behalf_of(const char* macro, Body body) {
  try {
    body();
  } catch (const std::exception&) {
    failed_in(macro);
  }
}

}  // namespace
}  // namespace lt::th

void lt_rows_of_elements(lt_rows* rows, const void* x, const lt_rows* leader) {
  using namespace lt::th;
  on_behalf_of("TH_TENSOR_APPLY", [&] { start_elements(*rows, tensor(x), leader); });
}

void lt_rows_along(lt_rows* rows, const void* x, const lt_rows* leader, int dimension) {
  using namespace lt::th;
  on_behalf_of("TH_TENSOR_DIM_APPLY", [&] { start_along(*rows, tensor(x), leader, dimension); });
}

void lt_rows_next(lt_rows* rows) {
  const lt_tensor& x = *rows->tensor;
  for (int i = 0; rows->first && i < rows->outer; ++i) {
    // Elements come in their order. Rows along a dimension come with the first index moving
    // fastest, as in TH, where that decides which row gets which random numbers.
    const int d = rows->along < 0 ? rows->outer - 1 - i : i;
    if (d == rows->along) continue;
    const bool wraps = rows->position[d] + 1 == x.size[d];
    const int64_t move = wraps ? -rows->position[d] : 1;
    rows->position[d] += move;
    rows->first += move * x.stride[d] * rows->width;
    if (!wraps) return;
  }
  rows->first = nullptr;
}
