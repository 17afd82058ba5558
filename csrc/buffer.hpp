// Uninitialised working memory.
#pragma once

#include <cstdint>
#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "points.hpp"

namespace kdefast {

// An array that starts on a cache line. Large ones ask for huge pages, because first touches of
// small pages cost more than the loops that fill them.
template <class T>
class Buffer {
 public:
  Buffer() = default;

  explicit Buffer(Index count) {
    const std::size_t bytes = count * sizeof(T);
    const std::size_t alignment = bytes >= kHugePage ? kHugePage : kCacheLine;
    std::size_t room = (bytes / alignment + 2) * alignment;
    storage_.reset(new std::byte[room]);
    void* start = storage_.get();
    data_ = static_cast<T*>(std::align(alignment, bytes, start, room));
#ifdef __linux__
    if (bytes >= kHugePage) madvise(data_, room / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
  }

  T* data() const { return data_; }
  T& operator[](Index i) const { return data_[i]; }

 private:
  static constexpr std::size_t kCacheLine = 64;
  static constexpr std::size_t kHugePage = 2 << 20;

  std::unique_ptr<std::byte[]> storage_;
  T* data_ = nullptr;
};

}  // namespace kdefast
