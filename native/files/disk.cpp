// Files and pipes, through the C library, which also flushes them when the process exits.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "files/device.h"

namespace lt {

StdioDevice::~StdioDevice() {
  if (file_) closer_(file_);
}

// C asks for a seek between reading and writing.
void StdioDevice::turn(bool writing) {
  if (writing == writing_) return;
  const int cause = errno;
  fseeko(file_, 0, SEEK_CUR);
  errno = cause;
  writing_ = writing;
}

int64_t StdioDevice::read(void* data, int64_t count) {
  turn(false);
  clearerr_unlocked(file_);  // the file may have grown since its end was met
  return fread_unlocked(data, 1, count, file_);
}

int64_t StdioDevice::write(const void* data, int64_t count) {
  turn(true);
  return fwrite_unlocked(data, 1, count, file_);
}

int StdioDevice::get() {
  turn(false);
  clearerr_unlocked(file_);
  return getc_unlocked(file_);
}

int64_t StdioDevice::size() {
  struct stat status;
  flush();
  const bool known = fstat(descriptor(), &status) == 0 && S_ISREG(status.st_mode);
  return known ? status.st_size : kUnknown;
}

void StdioDevice::stop_buffering() {
  flush();
  setvbuf(file_, nullptr, _IONBF, 0);
}

bool StdioDevice::finish() {
  const bool flushed = flush();
  const int cause = errno;
  // A command's exit status is positive, and is not a failure of the pipe.
  const bool closed = closer_(std::exchange(file_, nullptr)) >= 0;
  if (!flushed) errno = cause;
  return flushed && closed;
}

std::unique_ptr<StdioDevice> open_disk(const char* path, bool readable, bool writable) {
  const int flags = !writable  ? O_RDONLY
                    : readable ? O_RDWR | O_CREAT
                               : O_WRONLY | O_CREAT | O_TRUNC;
  const int descriptor = open(path, flags | O_CLOEXEC, 0666);
  if (descriptor < 0) return nullptr;
  FILE* file = fdopen(descriptor, !writable ? "r" : readable ? "r+" : "w");
  if (file) return std::make_unique<StdioDevice>(file, fclose);
  close(descriptor);
  return nullptr;
}

std::unique_ptr<Device> open_pipe(const char* command, bool writable) {
  fflush(stdout);  // what was printed so far comes before the command's output
  FILE* file = popen(command, writable ? "we" : "re");
  return file ? std::make_unique<StdioDevice>(file, pclose) : nullptr;
}

}  // namespace lt
