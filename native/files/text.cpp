#include "files/text.h"

#include <charconv>
#include <clocale>
#include <cstdlib>
#include <string>

namespace lt {
namespace {

locale_t c_locale() {
  static const locale_t locale = newlocale(LC_ALL_MASK, "C", nullptr);
  return locale;
}

// Collects the characters of one number, with a single character of lookahead.
class Scanner {
 public:
  explicit Scanner(Device& device) : device_(device) {
    do {
      next_ = device_.get();
    } while (next_ == ' ' || (next_ >= '\t' && next_ <= '\r'));
    accept("+-");
  }
  ~Scanner() { device_.unget(next_); }

  const char* text() const { return text_.c_str(); }

  bool integer() { return digits(false); }

  bool real() {
    if (accept("nN")) return word("an") && (!accept("(") || nan_payload());
    if (accept("iI")) return word("nf") && (!accept("iI") || word("nity"));
    const bool zero = accept("0"), hexadecimal = zero && accept("xX");
    const bool whole = digits(hexadecimal), fraction = accept(".") && digits(hexadecimal);
    if (!zero && !whole && !fraction) return false;
    if (accept(hexadecimal ? "pP" : "eE")) {
      accept("+-");
      digits(false);
    }
    return true;
  }

 private:
  bool take_if(bool wanted) {
    if (!wanted) return false;
    text_ += static_cast<char>(next_);
    next_ = device_.get();
    return true;
  }

  bool accept(const char* choices) { return take_if(next_ > 0 && std::strchr(choices, next_)); }
  bool is_letter(char first, char last) const {
    return (next_ | 32) >= first && (next_ | 32) <= last;
  }

  bool word(const char* letters) {
    while (*letters && take_if(is_letter(*letters, *letters))) ++letters;
    return !*letters;
  }

  bool digits(bool hexadecimal) {
    const size_t before = text_.size();
    while (take_if((next_ >= '0' && next_ <= '9') || (hexadecimal && is_letter('a', 'f')))) {
    }
    return text_.size() > before;
  }

  // Windows prints -nan(ind).
  bool nan_payload() {
    while (take_if(is_letter('a', 'z')) || digits(false)) {
    }
    return accept(")");
  }

  Device& device_;
  int next_;
  std::string text_;
};

}  // namespace

char* print_number(char* text, int type, const void* element) {
  return with_any(type, [&](auto value) {
    using T = decltype(value);
    std::memcpy(&value, element, sizeof value);
    char* const end = text + kLongestNumber;
    if constexpr (std::is_integral_v<T>) {
      return std::to_chars(text, end, int64_t{value}).ptr;
    } else {
      const int digits = type == LT_DOUBLE ? 17 : 9;
      return std::to_chars(text, end, convert<double>(value), std::chars_format::general, digits)
          .ptr;
    }
  });
}

bool scan_number(Device& device, int type, void* element) {
  Scanner scanner(device);
  if (!(type < LT_HALF ? scanner.integer() : scanner.real())) return false;
  with_any(type, [&](auto value) {
    using T = decltype(value);
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(std::strtoll(scanner.text(), nullptr, 10));
    } else if constexpr (std::is_same_v<T, double>) {
      value = strtod_l(scanner.text(), nullptr, c_locale());
    } else {
      value = convert<T>(strtof_l(scanner.text(), nullptr, c_locale()));
    }
    std::memcpy(element, &value, sizeof value);
  });
  return true;
}

}  // namespace lt
