// Storages over memory-mapped files.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <string>

#include "core/kernel.h"

namespace lt::ops {
namespace {

struct Descriptor {
  const int number;
  ~Descriptor() {
    if (number >= 0) close(number);
  }
};

// The owner of a mapped block. It holds the length, so that the block counts as no memory in use.
struct Mapping {
  int64_t bytes;
  std::string shared_name;  // of the shared memory object that ends with the mapping, if any
};

void unmap(Block& block) {
  const std::unique_ptr<Mapping> mapping(static_cast<Mapping*>(block.owner));
  munmap(block.data, mapping->bytes);
  if (!mapping->shared_name.empty()) shm_unlink(mapping->shared_name.c_str());
}

// A `count` of 0 means the whole file. Only a shared mapping writes to, creates or extends it.
void storage_map(Storage& storage, const char* path, bool shared, int64_t count, bool in_memory) {
  require(count >= 0, "invalid memory size: a storage cannot have ", count, " elements");
  const int width = element_size(storage.type);
  const int flags = O_CLOEXEC | O_NONBLOCK | (shared ? O_RDWR | (count ? O_CREAT : 0) : O_RDONLY);
  const Descriptor file{in_memory ? shm_open(path, flags, 0600) : open(path, flags, 0600)};
  if (file.number < 0) {
    fail("unable to open file <", path, "> in ", shared ? "read-write" : "read-only",
         " mode: ", std::strerror(errno));
  }
  struct stat status;
  require(fstat(file.number, &status) == 0 && S_ISREG(status.st_mode), "<", path,
          "> is not a regular file");
  if (count == 0) count = status.st_size / width;
  if (count == 0) return storage.point_to(nullptr, nullptr, 0, false);
  const int64_t bytes = checked_product(count, width);
  if (bytes > status.st_size) {
    require(shared, "file <", path, "> size is smaller than the required mapping size <", bytes,
            ">");
    // Reserving the space makes a full disk an error here, and not a signal at some later write.
    const int problem = posix_fallocate(file.number, status.st_size, bytes - status.st_size);
    require(problem == 0, "unable to resize file <", path, ">: ", std::strerror(problem));
  }
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    shared ? MAP_SHARED : MAP_PRIVATE | MAP_NORESERVE, file.number, 0);
  if (data == MAP_FAILED) fail("unable to map file <", path, ">: ", std::strerror(errno));
  auto* mapping = new Mapping{bytes, in_memory && shared ? path : ""};
  storage.point_to(Block::adopt(data, 0, unmap, mapping), data, count, false);
}
LT_KERNEL(storage_map);

}  // namespace
}  // namespace lt::ops
