// Where a torch.File's bytes come from and go to. A failing call leaves its cause in errno.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "core/storage.h"

namespace lt {

class Device {
 public:
  static constexpr int64_t kUnknown = -1;

  virtual ~Device() = default;

  // These return how many bytes they moved.
  virtual int64_t read(void* data, int64_t count) = 0;
  virtual int64_t write(const void* data, int64_t count) = 0;

  // The next byte, or EOF. Up to four bytes can be put back, the last one first.
  virtual int get() = 0;
  virtual void unget(int byte) = 0;

  // A pipe knows neither.
  virtual int64_t position() = 0;
  virtual int64_t size() = 0;

  virtual bool seek(int64_t position) = 0;
  virtual bool flush() { return true; }
  virtual void stop_buffering() {}
  // The last call. Returns whether all that was written arrived.
  virtual bool finish() { return true; }
};

// A device over a C stream, which `closer` ends.
class StdioDevice : public Device {
 public:
  StdioDevice(FILE* file, int (*closer)(FILE*)) : file_(file), closer_(closer) {}
  ~StdioDevice() override;

  int64_t read(void* data, int64_t count) override;
  int64_t write(const void* data, int64_t count) override;
  int get() override;
  void unget(int byte) override { ungetc(byte, file_); }
  int64_t position() override { return ftello(file_); }
  int64_t size() override;
  bool seek(int64_t position) override { return fseeko(file_, position, SEEK_SET) == 0; }
  bool flush() override { return !writing_ || fflush(file_) == 0; }
  void stop_buffering() override;
  bool finish() override;

  int descriptor() const { return fileno(file_); }

 private:
  void turn(bool writing);

  FILE* file_;
  int (*closer_)(FILE*);
  bool writing_ = false;
};

// Each of these returns null if it cannot open.
std::unique_ptr<StdioDevice> open_disk(const char* path, bool readable, bool writable);
std::unique_ptr<Device> open_pipe(const char* command, bool writable);
// A new file that takes the place of `path` when it is finished, and leaves no trace otherwise.
// Given `name`, the new file has one meanwhile, which is stored there, and which a kill leaves.
std::unique_ptr<StdioDevice> open_replacement(const char* path, std::string* name = nullptr);
// If `terminated`, the storage's last byte is a zero that follows the contents.
std::unique_ptr<Device> open_memory(Storage& storage, bool terminated);

}  // namespace lt
