// Sorting and selection along a dimension. Equal elements keep their order, and NaN ranks above
// every number. Indices count from `base`.
#include "core/kernel.h"
#include "core/loop.h"
#include "ops/offsets.h"

namespace lt::ops {
namespace {

// An element as an unsigned key that orders as it does, and its place in its lane.
template <class Key>
struct Entry {
  Key key, place;

  bool operator<(const Entry& other) const {
    return key < other.key || (key == other.key && place < other.place);
  }
};

template <class Key, class T>
Key key_of(T value) {
  if constexpr (is_float<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    constexpr int top = 8 * sizeof(T) - 1;
    const Bits bits = bit_cast<Bits>(value + T(0));  // the sum turns -0 into 0
    return value != value ? ~Bits{0} : bits ^ (-(bits >> top) | Bits{1} << top);
  } else {
    return static_cast<Key>(value) - static_cast<Key>(std::numeric_limits<T>::min());
  }
}

// Below this length, clearing a radix sort's tables costs more than comparing all pairs.
template <class Key>
constexpr int64_t kShortLane = 16 + 4 * sizeof(Key);

// Counting the entries that precede each one takes no branch that could be mispredicted.
template <class Key>
void sort_by_counting(Entry<Key>* sorted, const Entry<Key>* entries, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const Key key = entries[i].key;
    Key before = 0;
    for (int64_t j = 0; j < count; ++j) {
      before += (entries[j].key < key) | ((entries[j].key == key) & (Key(j) < Key(i)));
    }
    sorted[before] = entries[i];
  }
}

// A radix sort by bytes, from the lowest. `entries` has room for `count` more, and the sorted ones
// end up in either half.
template <class Key>
Entry<Key>* sort_entries(Entry<Key>* entries, int64_t count) {
  Entry<Key>* spare = entries + count;
  if (count <= kShortLane<Key>) {
    sort_by_counting(spare, entries, count);
    return spare;
  }
  Key starts[sizeof(Key)][256] = {};
  for (int64_t i = 0; i < count; ++i) {
    const Key key = entries[i].key;
    for (size_t byte = 0; byte < sizeof(Key); ++byte) ++starts[byte][key >> 8 * byte & 255];
  }
  for (size_t byte = 0; byte < sizeof(Key); ++byte) {
    Key* next = starts[byte];
    const int shift = 8 * byte;
    if (next[entries[0].key >> shift & 255] == static_cast<Key>(count)) continue;
    Key total = 0;
    for (int digit = 0; digit < 256; ++digit) total += std::exchange(next[digit], total);
    for (int64_t i = 0; i < count; ++i) {
      const Entry<Key> entry = entries[i];
      spare[next[entry.key >> shift & 255]++] = entry;
    }
    std::swap(entries, spare);
  }
  return entries;
}

// What is wanted of each lane: `count` entries from the rank `first`, or the most frequent one.
struct Request {
  int64_t first, count;
  bool descending = false, most_frequent = false;
};

template <class Key>
const Entry<Key>* last_of_longest_run(const Entry<Key>* sorted, int64_t length) {
  const Entry<Key>* best = sorted;
  for (int64_t i = 1, run = 1, longest = 1; i < length; ++i) {
    run = sorted[i].key == sorted[i - 1].key ? run + 1 : 1;
    if (run > longest) longest = run, best = sorted + i;
  }
  return best;
}

template <class Key>
const Entry<Key>* choose(Entry<Key>* entries, int64_t length, const Request& request) {
  if (request.most_frequent) return last_of_longest_run(sort_entries(entries, length), length);
  const int64_t needed = request.first + request.count;
  if (needed == 1 || needed <= length / 32) {
    std::partial_sort(entries, entries + needed, entries + length);
  } else if (request.count == 1) {
    std::nth_element(entries, entries + request.first, entries + length);
  } else {
    entries = sort_entries(entries, length);
  }
  return entries + request.first;
}

template <class T, class Key>
void rank_lanes(const Tensor& values, const Tensor& indices, const Tensor& x, int64_t d,
                const Request& request, int base) {
  const Offsets lanes = Offsets::of_lanes(x, d), value_lanes = Offsets::of_lanes(values, d),
                index_lanes = Offsets::of_lanes(indices, d);
  const T* input = x.data<T>();
  T* value_data = values.data<T>();
  int64_t* index_data = indices.data<int64_t>();
  const int64_t length = x.size[d], step = x.stride[d], count = request.count;
  const int64_t value_step = values.stride[d], index_step = indices.stride[d];
  const Key flip = request.descending ? ~Key{0} : 0;
  parallel_for(lanes.count(), grain_for(8 * length), [&](int64_t begin, int64_t end) {
    const Scratch<Entry<Key>> room(checked_product(length, 2));
    Entry<Key>* entries = room.data();
    for (int64_t lane = begin; lane < end; ++lane) {
      const T* from = input + lanes[lane];
      for (int64_t i = 0; i < length; ++i)
        entries[i] = {key_of<Key>(from[i * step]) ^ flip, Key(i)};
      const Entry<Key>* chosen = choose(entries, length, request);
      T* value = value_data + value_lanes[lane];
      int64_t* index = index_data + index_lanes[lane];
      for (int64_t i = 0; i < count; ++i) {
        const int64_t place = chosen[i].place;
        value[i * value_step] = from[place * step];
        index[i * index_step] = place + base;
      }
    }
  });
}

void rank(Tensor& values, Tensor& indices, const Tensor& source, int64_t d, const Request& request,
          int base) {
  require(&values != &indices, "the values and the indices need a tensor each");
  const Tensor x = source;
  values.require_type(x.type);
  indices.require_type(LT_LONG);
  const Shape sizes = x.shape().with(d, request.count);
  values.resize(sizes);
  indices.resize(sizes);
  if (values.numel() == 0) return;
  const DenseResult chosen(values, {&x}), places(indices, {&x, &values});
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (sizeof(T) <= 4) {
      if (x.size[d] <= UINT32_MAX) {
        return rank_lanes<T, uint32_t>(chosen, places, x, d, request, base);
      }
    }
    rank_lanes<T, uint64_t>(chosen, places, x, d, request, base);
  });
  chosen.finish();
  places.finish();
}

int64_t lane_length(const Tensor& x, int64_t d) {
  x.require_dim(d);
  return x.size[d];
}

void sort(Tensor& values, Tensor& indices, const Tensor& x, int64_t d, bool descending, int base) {
  rank(values, indices, x, d, {0, lane_length(x, d), descending}, base);
}
LT_KERNEL(sort);

void topk(Tensor& values, Tensor& indices, const Tensor& x, int64_t k, int64_t d, bool largest,
          int base) {
  const int64_t length = lane_length(x, d);
  require(k >= 1 && k <= length, "k not in range for dimension: ", k, " of ", length, " elements");
  rank(values, indices, x, d, {0, k, largest}, base);
}
LT_KERNEL(topk);

// `k` counts from 1 in both languages.
void kthvalue(Tensor& values, Tensor& indices, const Tensor& x, int64_t k, int64_t d, int base) {
  const int64_t length = lane_length(x, d);
  require(k >= 1 && k <= length, "selected index out of range: ", k, " of ", length, " elements");
  rank(values, indices, x, d, {k - 1, 1}, base);
}
LT_KERNEL(kthvalue);

void median(Tensor& values, Tensor& indices, const Tensor& x, int64_t d, int base) {
  kthvalue(values, indices, x, (lane_length(x, d) + 1) / 2, d, base);
}
LT_KERNEL(median);

void mode(Tensor& values, Tensor& indices, const Tensor& x, int64_t d, int base) {
  require(lane_length(x, d) > 0, "no elements have a mode");
  rank(values, indices, x, d, {0, 1, false, true}, base);
}
LT_KERNEL(mode);

}  // namespace
}  // namespace lt::ops
