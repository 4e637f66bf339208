// Tells what a file is from its first bytes, for lua/torch/file/kinds.lua and
// luatorch/_files/kinds.py. A name's ending is never asked: downloads and renames make it lie.
#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>

#include "core/kernel.h"

namespace lt {
namespace {

using namespace std::string_view_literals;
using Bytes = std::string_view;

bool has(Bytes head, size_t at, Bytes mark) {
  return head.size() >= at && head.substr(at, mark.size()) == mark;
}

bool starts(Bytes head, Bytes mark) { return has(head, 0, mark); }

bool holds(Bytes head, Bytes mark) { return head.find(mark) != Bytes::npos; }

bool is_text(char c) { return c >= ' ' && c <= '~'; }

bool in_range(Bytes head, size_t at, int lowest, int highest) {
  return at < head.size() && head[at] >= lowest && head[at] <= highest;
}

// Whether the bytes from `at` are `mark`, as far as the file goes: it may be cut off.
bool leads_to(Bytes head, size_t at, Bytes mark) {
  return starts(mark, head.substr(at, mark.size()));
}

// After its length, the header is a JSON object. A .t7 file can have a brace there too, but only as
// an index or a string's byte after a tag of at most 8, which is too short for a tensor's entry.
bool is_safetensors(Bytes head) {
  const bool is_t7_tag = in_range(head, 0, 0, 8) && has(head, 1, "\0\0\0"sv);
  return has(head, 4, "\0\0\0\0{"sv) && (!is_t7_tag || has(head, 9, "}"));
}

bool is_web_page(Bytes head) {
  const size_t first = head.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return first != Bytes::npos && head[first] == '<';
}

// A NetParameter message: perhaps its name, and then a field of layers, inputs or their sizes.
bool is_caffe_model(Bytes head) {
  size_t at = 0;
  if (starts(head, "\n") && in_range(head, 1, 0, 127)) {
    const Bytes name = head.substr(2, head[1]);
    if (!std::all_of(name.begin(), name.end(), is_text)) return false;
    at = 2 + name.size();
  }
  return has(head, at, "\x12") || has(head, at, "\xA2\x06") || has(head, at, "\x1A") ||
         (at > 0 && (has(head, at, "\x28\x01") || has(head, at, "\x28\0"sv)));
}

const char* unknown(Bytes head) {
  thread_local std::string text;
  text = "unknown of an unknown kind: it starts with \"";
  for (const unsigned char byte : head.substr(0, 16)) {
    char shown[5];
    std::snprintf(shown, sizeof shown, is_text(byte) ? "%c" : "\\x%02x", byte);
    text += shown;
  }
  return (text += '"').c_str();
}

// One word for programs, a space, and what a message calls the file, with what to do about it.
const char* file_kind(const char* bytes, int count) {
  const Bytes head(bytes, count);
  const bool is_pickle = starts(head, "\x80") && in_range(head, 1, 2, 5);
  const bool is_tar = has(head, 257, "ustar");
  if (head.empty()) return "empty empty, so its saving or download probably failed";
  if (is_safetensors(head)) return "safetensors a safetensors file";
  if (in_range(head, 0, 0, 8) && leads_to(head, 1, "\0\0\0"sv)) return "t7 a Torch7 file";
  if (in_range(head, 0, '0', '8') && (leads_to(head, 1, "\n") || leads_to(head, 1, "\r\n"))) {
    return "t7-ascii a Torch7 file in ascii";
  }
  if (starts(head, "\0\0\0"sv) && in_range(head, 3, 1, 8)) {
    return "t7-big-endian big-endian: read it through a DiskFile with bigEndianEncoding()";
  }
  if (starts(head, "version https://git-lfs") || starts(head, "version https://hawser")) {
    return "lfs a Git LFS pointer, not the file itself: fetch that with `git lfs pull`";
  }
  if (starts(head, "PK\3\4") && holds(head, "data.pkl")) return "pytorch-zip a PyTorch checkpoint";
  if (is_pickle && holds(head.substr(0, 24), "\x6C\xFC\x9C\x46")) {
    return "pytorch-pickles a PyTorch checkpoint";
  }
  // The first member's header may follow an extended one, which takes two blocks.
  if (is_tar && (starts(head, "sys_info\0"sv) || has(head, 1024, "sys_info\0"sv))) {
    return "pytorch-tar a PyTorch checkpoint";
  }
  if (starts(head, "PK\3\4") && holds(head.substr(0, 300), ".npy")) return "npz a NumPy .npz file";
  if (starts(head, "PK\3\4") || starts(head, "PK\5\6")) return "zip a zip archive: unpack it first";
  if (is_tar) return "tar a tar archive: unpack it first";
  if (is_pickle) return "pickle a Python pickle";
  if (starts(head, "\x1F\x8B")) return "gzip a gzip archive: unpack it first";
  if (starts(head, "BZh")) return "bzip2 a bzip2 archive: unpack it first";
  if (starts(head, "\3757zXZ")) return "xz an xz archive: unpack it first";
  if (starts(head, "\x28\xB5\x2F\xFD")) return "zstd a zstd archive: unpack it first";
  if (starts(head, "\x93NUMPY")) return "npy a NumPy array";
  if (starts(head, "MATLAB 7.3")) return "mat-hdf5 a MATLAB file of version 7.3";
  if (starts(head, "MATLAB ") || has(head, 124, "\0\1IM"sv)) return "mat a MATLAB file";
  // An HDF5 file may begin with a block of its user's own.
  for (const size_t at : {0, 512, 1024}) {
    if (has(head, at, "\x89HDF\r\n\x1A\n")) return "hdf5 an HDF5 file";
  }
  if (is_caffe_model(head)) return "caffemodel a Caffe model";
  if (is_web_page(head)) return "html an HTML page, so its download probably failed";
  return unknown(head);
}
LT_KERNEL(file_kind);

}  // namespace
}  // namespace lt
