#include "core/error.h"

#include <charconv>
#include <stdexcept>

#include "core/tensor.h"

namespace lt {
namespace {

std::string shape_text(const Shape& shape) {
  std::string text = "[";
  for (int d = 0; d < shape.dim(); ++d) text += (d ? " x " : "") + std::to_string(shape[d]);
  return text + "]";
}

}  // namespace

std::string Piece::text() const {
  switch (kind_) {
    case Kind::Text:
      return static_cast<const char*>(pointer_);
    case Kind::Shape:
      return shape_text(*static_cast<const Shape*>(pointer_));
    case Kind::Tensor:
      return shape_text(static_cast<const Tensor*>(pointer_)->shape());
    case Kind::Integer:
      return std::to_string(integer_);
    case Kind::Real:
      break;
  }
  char digits[32];
  char* end =
      std::to_chars(digits, digits + sizeof digits, real_, std::chars_format::general, 14).ptr;
  return {digits, end};
}

void throw_error(std::initializer_list<Piece> pieces) {
  std::string message;
  for (const Piece& piece : pieces) message += piece.text();
  throw std::runtime_error(message);
}

}  // namespace lt
