// A stable sort by small integer keys.
#pragma once

#include <cstdint>
#include <vector>

#include "parallel.hpp"

namespace kdefast {

// Sorts the items 0 ... count - 1 by keys below `buckets`, and returns where each bucket starts,
// followed by `count`. find_keys(begin, end, keys) writes the keys of a range of items, and
// place(item, position) is told where each goes. `keys` is working memory for `count` keys.
template <class FindKeys, class Place>
std::vector<Index> counting_sort(Index count, Index buckets, std::uint16_t* keys,
                                 FindKeys find_keys, Place place) {
  constexpr double kNanosecondsPerItem = 3;
  constexpr Index kLargestPart = 1 << 21;
  const int threads = threads_for(kNanosecondsPerItem * count);
  const Index part_size = std::min(ceil_div(count, threads), kLargestPart);
  const Index parts = ceil_div(count, part_size), room = buckets + 8;  // A cache line apart.

  std::vector<Index> cursors(parts * room);
  parallel_ranges(count, part_size, threads, [&](Index begin, Index end) {
    Index* sizes = &cursors[begin / part_size * room];
    find_keys(begin, end, keys + begin);
    for (Index item = begin; item < end; ++item) ++sizes[keys[item]];
  });

  std::vector<Index> starts(buckets + 1, count);
  for (Index bucket = 0, position = 0; bucket < buckets; ++bucket) {
    starts[bucket] = position;
    for (Index part = 0; part < parts; ++part) {
      Index& cursor = cursors[part * room + bucket];
      const Index size = cursor;
      cursor = position;
      position += size;
    }
  }

  parallel_ranges(count, part_size, threads, [&](Index begin, Index end) {
    Index* next = &cursors[begin / part_size * room];
    for (Index item = begin; item < end; ++item) place(item, next[keys[item]]++);
  });
  return starts;
}

}  // namespace kdefast
