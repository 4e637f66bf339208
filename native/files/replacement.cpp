// Writes a file beside its destination, and moves it there once it is whole.
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <climits>
#include <string>
#include <utility>

#include "core/kernel.h"
#include "files/device.h"

namespace lt {
namespace {

constexpr int kMostLinks = 40;

std::string folder_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

// Where a chain of symbolic links ends, whether or not a file is there. Empty for a path such as
// /dev/stdout, which stands for an open descriptor and not for a name.
std::string follow_links(std::string path) {
  for (int i = 0; i < kMostLinks; ++i) {
    struct statfs system;
    if (statfs(folder_of(path).c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC) break;
    char target[PATH_MAX];
    const ssize_t length = readlink(path.c_str(), target, sizeof target);
    if (length <= 0) return path;
    path = (target[0] == '/' ? "" : folder_of(path)) + std::string(target, length);
  }
  return "";
}

std::string unused_name_beside(const std::string& path) {
  static std::atomic<int64_t> serial{std::chrono::system_clock::now().time_since_epoch().count()};
  return folder_of(path) + ".saving-" + std::to_string(getpid()) + "-" + std::to_string(serial++);
}

class Replacement : public StdioDevice {
 public:
  // `draft` is the name of `file`, or empty if it has none.
  Replacement(FILE* file, std::string draft, std::string destination)
      : StdioDevice(file, fclose), draft_(std::move(draft)), destination_(std::move(destination)) {}

  ~Replacement() override {
    if (!draft_.empty()) unlink(draft_.c_str());
  }

  bool finish() override {
    if (!flush()) return false;
    struct stat old;
    if (stat(destination_.c_str(), &old) != 0) return move() || copy();
    // Only a privileged process can give a file away, but many can keep its group.
    if (fchown(descriptor(), old.st_uid, old.st_gid) != 0) {
      [[maybe_unused]] const int ignored = fchown(descriptor(), -1, old.st_gid);
    }
    fchmod(descriptor(), old.st_mode & 07777);
    // The old contents go only when the new ones would outlive a power cut.
    if (fdatasync(descriptor()) != 0 && errno != EINVAL) return false;
    return move() || copy();
  }

 private:
  bool move() {
    if (draft_.empty()) {
      const std::string name = unused_name_beside(destination_);
      const std::string self = "/proc/self/fd/" + std::to_string(descriptor());
      if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW)) return false;
      draft_ = name;
    }
    if (rename(draft_.c_str(), destination_.c_str()) != 0) return false;
    draft_.clear();
    return true;
  }

  // For a file that can be written but not replaced: a mount point, or one in a read-only folder.
  // Its space is reserved first, so that a full disk still leaves the old contents.
  bool copy() {
    const int target = open(destination_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (target < 0) return false;
    const off_t length = size();
    bool ok = fallocate(target, FALLOC_FL_KEEP_SIZE, 0, length) == 0 || errno == EOPNOTSUPP;
    for (off_t done = 0; ok && done < length;) {
      ok = sendfile(target, descriptor(), &done, length - done) > 0;
    }
    ok = ok && ftruncate(target, length) == 0;
    return close(target) == 0 && ok;
  }

  std::string draft_;
  const std::string destination_;
};

// Where the file system allows, the draft has no name, so that even a kill leaves nothing behind.
FILE* open_draft(const std::string& beside, mode_t mode, bool needs_name, std::string& name) {
  int descriptor =
      needs_name ? -1 : open(folder_of(beside).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
  if (descriptor < 0) {
    const std::string candidate = unused_name_beside(beside);
    descriptor = open(candidate.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    if (descriptor < 0) return nullptr;
    name = candidate;
  }
  return fdopen(descriptor, "w");
}

// The script may change its folder before the file is finished.
std::string absolute(const std::string& path) {
  char folder[PATH_MAX];
  return path[0] != '/' && getcwd(folder, sizeof folder) ? folder + ("/" + path) : path;
}

// What luatorch/_files/atomic.py holds while Python writes to the descriptor.
struct Draft {
  StdioDevice* device;
  int descriptor;
  char name[PATH_MAX];
};

// These two return an errno, or 0.
int draft_open(void* memory, const char* path, bool needs_name) {
  Draft& draft = *static_cast<Draft*>(memory);
  std::string name;
  draft.device = open_replacement(path, needs_name ? &name : nullptr).release();
  if (!draft.device) return errno;
  draft.descriptor = draft.device->descriptor();
  name.copy(draft.name, sizeof draft.name - 1);
  return 0;
}
LT_KERNEL(draft_open);

int draft_close(void* memory, bool keep) {
  const std::unique_ptr<Device> device(std::exchange(static_cast<Draft*>(memory)->device, nullptr));
  return !device || !keep || device->finish() ? 0 : errno;
}
LT_KERNEL(draft_close);

}  // namespace

std::unique_ptr<StdioDevice> open_replacement(const char* path, std::string* name) {
  std::string destination = follow_links(path), draft;
  struct stat old;
  const bool exists = stat(path, &old) == 0;
  if (destination.empty() || (exists ? !S_ISREG(old.st_mode) : errno != ENOENT)) {
    if (name) *name = path;
    return open_disk(path, false, true);
  }
  if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0) return nullptr;
  destination = absolute(destination);
  FILE* file = open_draft(destination, exists ? 0600 : 0666, name, draft);
  if (!file && exists && (errno == EACCES || errno == EROFS || errno == EPERM)) {
    file = open_draft(P_tmpdir "/", 0600, name, draft);
  }
  if (name) *name = draft;
  return file ? std::make_unique<Replacement>(file, draft, destination) : nullptr;
}

}  // namespace lt
