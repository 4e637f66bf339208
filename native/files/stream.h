// Typed elements, in binary or ascii, over a device: what is behind a torch.File.
#pragma once

#include <string>

#include "files/device.h"

namespace lt {

// Lua reads and sets these directly (lua/torch/file/stream.lua has the same layout).
struct StreamSettings {
  bool readable = false, writable = false;
  bool binary = false, spacing = true, quiet = false, swapped = false, short_longs = false;
  bool accepts_crlf = false;  // whether an ascii file's lines may turn out to end in CR LF
  bool failed = false;        // whether an operation failed
  bool ended = false;         // whether a read wanted more than the file has
  int64_t text_length = 0;    // of the text that was read last
};

class Stream : public StreamSettings {
 public:
  explicit Stream(std::unique_ptr<Device> device) : device_(std::move(device)) {}

  Device& device() const;
  void close(bool keep);

  // These return how many elements they moved. Too few is an error, unless the stream is quiet.
  int64_t read(int type, void* data, int64_t count);
  int64_t write(int type, const void* data, int64_t count);
  int64_t write_raw(const char* data, int64_t count);

  // These return text that lasts until the next read.
  const char* read_chars(int64_t count);
  const char* read_until(int delimiter);  // a byte, or EOF
  const char* peek(int count);

  // How many more bytes `count` elements would need, at least, than are left.
  int64_t shortfall(int type, int64_t count);

  // Records a failure of the device, and raises it unless the stream is quiet.
  template <class... Pieces>
  void report(const Pieces&... pieces) {
    failed = true;
    if (!quiet) fail(pieces..., system_cause());
  }

 private:
  static std::string system_cause();

  Device& source() const;
  Device& sink() const;
  int stored_width(int type) const;
  int get_translated();
  void skip_line_end();
  const char* finished_text();

  int64_t read_binary(int type, char* data, int64_t count);
  int64_t read_ascii(int type, char* data, int64_t count);
  int64_t write_binary(int type, const char* data, int64_t count);
  int64_t write_ascii(int type, const char* data, int64_t count);

  std::unique_ptr<Device> device_;
  std::string text_;
  bool crlf_ = false;
};

}  // namespace lt
