#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

namespace dbsync {

template <typename Integer>
Integer LoadBigEndian(const char* bytes) {
  std::make_unsigned_t<Integer> value = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < sizeof(Integer); ++i) value = (value << 8U) | static_cast<unsigned char>(bytes[i]);
  return static_cast<Integer>(value);
}

template <typename Integer>
void StoreBigEndian(Integer value, char* bytes) {
  const auto bits = static_cast<std::make_unsigned_t<Integer>>(value);
#pragma GCC unroll 8
  for (std::size_t i = 0; i < sizeof(Integer); ++i)
    bytes[i] = static_cast<char>(bits >> (8 * (sizeof(Integer) - 1 - i)));
}

/// Growing bytes. Unlike std::string it hands out room without clearing it first.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    bytes_ = std::move(other.bytes_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, 0);
    return *this;
  }

  /// Returns room for `count` more bytes, of which `Keep` then takes those that were written.
  char* Room(std::size_t count) {
    if (size_ + count >= capacity_) Grow(size_ + count);
    return bytes_.get() + size_;
  }
  void Keep(const char* end) { size_ = static_cast<std::size_t>(end - bytes_.get()); }

  char* Extend(std::size_t count) {
    char* start = Room(count);
    size_ += count;
    return start;
  }
  void Append(std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(Extend(bytes.size()), bytes.data(), bytes.size());
  }
  void Append(char byte) { *Extend(1) = byte; }
  template <typename Integer>
  void AppendBigEndian(Integer value) {
    StoreBigEndian(value, Extend(sizeof(Integer)));
  }

  void Clear() { size_ = 0; }
  char* data() { return bytes_.get(); }
  std::size_t size() const { return size_; }
  std::string_view view() const { return {size_ == 0 ? "" : bytes_.get(), size_}; }

 private:
  void Grow(std::size_t needed) {
    capacity_ = std::max(needed + needed / 8 + 64, 2 * capacity_);
    auto larger = std::make_unique_for_overwrite<char[]>(capacity_);  // NOLINT(modernize-avoid-c-arrays)
    if (size_ > 0) std::memcpy(larger.get(), bytes_.get(), size_);
    bytes_ = std::move(larger);
  }

  std::unique_ptr<char[]> bytes_;  // NOLINT(modernize-avoid-c-arrays)
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace dbsync
