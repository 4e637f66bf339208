#include "files/stream.h"

#include <algorithm>
#include <cerrno>

#include "files/text.h"

namespace lt {
namespace {

constexpr int64_t kChunkBytes = 4096;
constexpr int64_t kLongestText = 0x7fffff00;  // LuaJIT's limit for a string

void reverse_each(char* data, int width, int64_t count) {
  for (int64_t i = 0; i < count; ++i) std::reverse(data + i * width, data + (i + 1) * width);
}

// Elements are moved through memcpy, since a mapped or borrowed storage may be misaligned.
template <class To, class From>
void convert_element(char* to, const char* from) {
  From value;
  std::memcpy(&value, from, sizeof value);
  const To converted = static_cast<To>(value);
  std::memcpy(to, &converted, sizeof converted);
}

}  // namespace

std::string Stream::system_cause() {
  return errno ? std::string(" (") + std::strerror(errno) + ")" : "";
}

// Every operation starts here, so errno is its own when it reports a failure.
Device& Stream::device() const {
  require(device_ != nullptr, "attempt to use a closed file");
  errno = 0;
  return *device_;
}

Device& Stream::source() const {
  require(readable || !device_, "attempt to read in a write-only file");
  return device();
}

Device& Stream::sink() const {
  require(writable || !device_, "attempt to write in a read-only file");
  return device();
}

void Stream::close(bool keep) {
  const bool arrived = !keep || device().finish();
  const int cause = errno;
  device_.reset();
  std::string().swap(text_);
  errno = cause;
  if (!arrived) report("write error: the file could not be completed");
}

int Stream::stored_width(int type) const {
  return type == LT_LONG && short_longs ? 4 : element_size(type);
}

int64_t Stream::shortfall(int type, int64_t count) {
  const int64_t size = source().size(), width = binary ? stored_width(type) : 1;
  if (size == Device::kUnknown) return 0;
  const int64_t left = std::max<int64_t>(size - device_->position(), 0);
  const int64_t missing = std::min(count, INT64_MAX / width) * width - left;
  ended |= missing > 0;
  return std::max<int64_t>(missing, 0);
}

int64_t Stream::read(int type, void* data, int64_t count) {
  source();
  if (count == 0) return 0;
  char* const bytes = static_cast<char*>(data);
  const int64_t done = binary ? read_binary(type, bytes, count) : read_ascii(type, bytes, count);
  if (done < count) report("read error: read ", done, " blocks instead of ", count);
  return done;
}

int64_t Stream::read_binary(int type, char* data, int64_t count) {
  const int width = stored_width(type);
  const int64_t done = device_->read(data, count * width) / width;
  ended |= done < count && errno == 0;
  if (swapped) reverse_each(data, width, done);
  if (width != element_size(type)) {
    for (int64_t i = done; i-- > 0;) convert_element<int64_t, int32_t>(data + 8 * i, data + 4 * i);
  }
  return done;
}

int64_t Stream::read_ascii(int type, char* data, int64_t count) {
  const int width = element_size(type);
  int64_t done = 0;
  if (width > 1) {
    while (done < count && scan_number(*device_, type, data + done * width)) ++done;
    if (errno == ERANGE) errno = 0;
  } else if (!crlf_) {
    done = device_->read(data, count);
  } else {
    for (int byte; done < count && (byte = get_translated()) != EOF;) data[done++] = byte;
  }
  if (spacing) skip_line_end();
  return done;
}

// The conversion that made a file's lines end in CR LF did the same inside its strings.
int Stream::get_translated() {
  const int byte = device_->get();
  if (byte != '\r') return byte;
  const int following = device_->get();
  if (following == '\n') return following;
  device_->unget(following);
  return byte;
}

void Stream::skip_line_end() {
  int byte = device_->get();
  if (byte == '\r' && accepts_crlf) {
    crlf_ = true;
    byte = device_->get();
  }
  ended |= byte == EOF;
  if (byte != '\n') device_->unget(byte);
}

int64_t Stream::write(int type, const void* data, int64_t count) {
  sink();
  if (count == 0) return 0;
  const char* const bytes = static_cast<const char*>(data);
  const int64_t done = binary ? write_binary(type, bytes, count) : write_ascii(type, bytes, count);
  if (done < count) report("write error: wrote ", done, " blocks instead of ", count);
  return done;
}

int64_t Stream::write_raw(const char* data, int64_t count) {
  const int64_t done = sink().write(data, count);
  if (done < count) report("write error: wrote ", done, " blocks instead of ", count);
  return done;
}

int64_t Stream::write_binary(int type, const char* data, int64_t count) {
  const int width = stored_width(type), held = element_size(type);
  if (!swapped && width == held) return device_->write(data, count * width) / width;
  char chunk[kChunkBytes];
  for (int64_t done = 0; done < count;) {
    const int64_t length = std::min(count - done, kChunkBytes / width);
    if (width == held) {
      std::memcpy(chunk, data + done * held, length * width);
    } else {
      for (int64_t i = 0; i < length; ++i) {
        convert_element<int32_t, int64_t>(chunk + 4 * i, data + 8 * (done + i));
      }
    }
    if (swapped) reverse_each(chunk, width, length);
    const int64_t written = device_->write(chunk, length * width) / width;
    done += written;
    if (written < length) return done;
  }
  return count;
}

int64_t Stream::write_ascii(int type, const char* data, int64_t count) {
  const int width = element_size(type);
  if (width == 1) {
    const int64_t done = device_->write(data, count);
    return done == count && spacing && device_->write("\n", 1) != 1 ? done - 1 : done;
  }
  for (int64_t i = 0; i < count; ++i) {
    char text[kLongestNumber + 1];
    char* end = print_number(text, type, data + i * width);
    if (spacing) *end++ = i + 1 < count ? ' ' : '\n';
    if (device_->write(text, end - text) != end - text) return i;
  }
  return count;
}

const char* Stream::finished_text() {
  text_length = text_.size();
  return text_.data();
}

const char* Stream::read_chars(int64_t count) {
  source();
  require(count >= 0 && count <= kLongestText, "a string cannot have ", count, " bytes");
  if (count > kChunkBytes && shortfall(LT_CHAR, count) > 0) {
    report("read error: a string of ", count, " bytes is longer than the rest of the file");
    count = 0;
  }
  // The text grows as it arrives, since a pipe cannot vouch for the count.
  text_.clear();
  const bool spaced = spacing;
  for (int64_t done = 0; done < count;) {
    const int64_t length = std::min(count - done, std::max(done, kChunkBytes));
    text_.resize(done + length);
    spacing = spaced && done + length == count;
    const int64_t got = binary ? read_binary(LT_CHAR, &text_[done], length)
                               : read_ascii(LT_CHAR, &text_[done], length);
    spacing = spaced;
    text_.resize(done += got);
    if (got == length) continue;
    ended |= errno == 0;
    report("read error: read ", done, " blocks instead of ", count);
    break;
  }
  return finished_text();
}

const char* Stream::read_until(int delimiter) {
  Device& from = source();
  text_.clear();
  int byte;
  while ((byte = from.get()) != EOF && byte != delimiter) {
    require(text_.size() < kLongestText, "a Lua string holds less than 2 GiB");
    text_ += static_cast<char>(byte);
  }
  if (byte == EOF && text_.empty()) report("read error: read 0 blocks instead of 1");
  return finished_text();
}

const char* Stream::peek(int count) {
  Device& from = source();
  text_.resize(count);
  text_.resize(from.read(text_.data(), count));
  if (errno) report("read error");
  for (size_t i = text_.size(); i-- > 0;) device_->unget(static_cast<uint8_t>(text_[i]));
  return finished_text();
}

}  // namespace lt
