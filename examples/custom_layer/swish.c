/* Swish, x * sigmoid(x), on contiguous tensors that have one type and one number of elements. */
#include <luatorch.h>
#include <math.h>

static int64_t element_count(const lt_tensor* tensor) {
  int64_t count = tensor->nDimension > 0;
  for (int d = 0; d < tensor->nDimension; ++d) count *= tensor->size[d];
  return count;
}

static double get(const lt_tensor* tensor, int64_t i) {
  return tensor->type == LT_FLOAT ? LT_DATA(float, tensor)[i] : LT_DATA(double, tensor)[i];
}

static void set(lt_tensor* tensor, int64_t i, double value) {
  if (tensor->type == LT_FLOAT) {
    LT_DATA(float, tensor)[i] = (float)value;
  } else {
    LT_DATA(double, tensor)[i] = value;
  }
}

static double sigmoid(double x) { return 1 / (1 + exp(-x)); }

void swish_forward(const lt_tensor* input, lt_tensor* output) {
  for (int64_t i = 0, count = element_count(input); i < count; ++i) {
    const double x = get(input, i);
    set(output, i, x * sigmoid(x));
  }
}

void swish_backward(const lt_tensor* input, const lt_tensor* grad_output, lt_tensor* grad_input) {
  for (int64_t i = 0, count = element_count(input); i < count; ++i) {
    const double x = get(input, i), gate = sigmoid(x);
    set(grad_input, i, get(grad_output, i) * gate * (1 + x * (1 - gate)));
  }
}
