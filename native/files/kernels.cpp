// What lua/torch/file/stream.lua calls. A stream lives in memory that Lua owns, and a closed one
// holds nothing else, so it needs no destructor and cannot be used after one.
#include <cerrno>
#include <new>

#include "core/kernel.h"
#include "files/stream.h"

namespace lt {
namespace {

constexpr size_t kStreamBytes = 128;
static_assert(sizeof(Stream) <= kStreamBytes && alignof(Stream) <= 8);

Stream& stream(void* file) { return *static_cast<Stream*>(file); }

void start(void* file, std::unique_ptr<Device> device) {
  if (!device) fail(std::strerror(errno));
  new (file) Stream(std::move(device));
}

void file_open_disk(void* file, const char* path, bool readable, bool writable) {
  start(file, open_disk(path, readable, writable));
}
LT_KERNEL(file_open_disk);

void file_open_pipe(void* file, const char* command, bool, bool writable) {
  start(file, open_pipe(command, writable));
}
LT_KERNEL(file_open_pipe);

void file_open_replacement(void* file, const char* path, bool, bool) {
  start(file, open_replacement(path));
}
LT_KERNEL(file_open_replacement);

void file_open_memory(void* file, Storage& storage, bool terminated) {
  start(file, open_memory(storage, terminated));
}
LT_KERNEL(file_open_memory);

void file_close(void* file, bool keep) { stream(file).close(keep); }
LT_KERNEL(file_close);

double file_read_number(void* file, int type) {
  return with_any(type, [&](auto value) {
    return stream(file).read(type, &value, 1) ? convert<double>(value) : 0;
  });
}
LT_KERNEL(file_read_number);

void file_write_number(void* file, int type, double number) {
  with_any(type, [&](auto zero) {
    const auto value = convert<decltype(zero)>(number);
    stream(file).write(type, &value, 1);
  });
}
LT_KERNEL(file_write_number);

int64_t file_read_elements(void* file, int type, void* data, int64_t count) {
  return stream(file).read(type, data, count);
}
LT_KERNEL(file_read_elements);

void file_write_elements(void* file, int type, void* data, int64_t count) {
  stream(file).write(type, data, count);
}
LT_KERNEL(file_write_elements);

int64_t file_read_storage(void* file, Storage& storage) {
  return stream(file).read(storage.type, storage.elements(), storage.size);
}
LT_KERNEL(file_read_storage);

int64_t file_write_storage(void* file, const Storage& storage) {
  // A file in memory may be given its own storage, which moves as it grows.
  if (storage.block()) storage.block()->retain();
  const std::unique_ptr<Block, void (*)(Block*)> pin(storage.block(),
                                                     [](Block* block) { block->release(); });
  return stream(file).write(storage.type, storage.elements(), storage.size);
}
LT_KERNEL(file_write_storage);

// A string as objects hold it: its length, then its characters.
const char* file_read_counted(void* file) {
  int32_t count = 0;
  stream(file).read(LT_INT, &count, 1);
  return stream(file).read_chars(count);
}
LT_KERNEL(file_read_counted);

void file_write_counted(void* file, const char* text, int count) {
  stream(file).write(LT_INT, &count, 1);
  stream(file).write(LT_CHAR, text, count);
}
LT_KERNEL(file_write_counted);

const char* file_read_until(void* file, int delimiter) {
  return stream(file).read_until(delimiter);
}
LT_KERNEL(file_read_until);

const char* file_peek(void* file, int count) { return stream(file).peek(count); }
LT_KERNEL(file_peek);

int64_t file_write_raw(void* file, const char* text, int64_t count) {
  return stream(file).write_raw(text, count);
}
LT_KERNEL(file_write_raw);

int64_t file_shortfall(void* file, int type, int64_t count) {
  return stream(file).shortfall(type, count);
}
LT_KERNEL(file_shortfall);

int64_t file_size(void* file) { return stream(file).device().size(); }
LT_KERNEL(file_size);

int64_t file_position(void* file) {
  const int64_t position = stream(file).device().position();
  if (position < 0) stream(file).report("unable to obtain the file's position");
  return position;
}
LT_KERNEL(file_position);

void file_seek(void* file, int64_t position) {
  if (stream(file).device().seek(position)) return;
  stream(file).report("unable to seek at position ", position);
}
LT_KERNEL(file_seek);

void file_seek_end(void* file) {
  Device& device = stream(file).device();
  if (!device.seek(device.size())) stream(file).report("unable to seek at end of file");
}
LT_KERNEL(file_seek_end);

void file_flush(void* file) {
  if (!stream(file).device().flush()) stream(file).report("write error: cannot synchronize");
}
LT_KERNEL(file_flush);

void file_stop_buffering(void* file) { stream(file).device().stop_buffering(); }
LT_KERNEL(file_stop_buffering);

// Like `set`, for a layout that came from a file: the storage never grows to fit it.
void set_stored_view(Tensor& out, Storage* storage, int64_t offset, const Shape& sizes,
                     const Shape& strides) {
  int64_t last = offset;
  bool empty = sizes.dim() == 0;
  for (int d = 0; d < sizes.dim(); ++d) empty |= sizes[d] == 0;
  if (empty) return out.set(storage, std::max<int64_t>(offset, 0), {}, {});
  for (int d = 0; d < sizes.dim(); ++d) {
    require(sizes[d] > 0 && strides[d] >= 0, "a tensor cannot have size ", sizes, " and stride ",
            strides);
    last = checked_sum(last, checked_product(sizes[d] - 1, strides[d]));
  }
  const int64_t available = storage ? storage->size : 0;
  require(offset >= 0 && last < available, "a tensor of size ", sizes, ", stride ", strides,
          " and offset ", offset + 1, " reaches beyond its storage of ", available, " elements");
  out.set(storage, offset, sizes, strides);
}
LT_HEADER_KERNEL(set_stored_view);

}  // namespace
}  // namespace lt
