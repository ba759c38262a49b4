#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/buffer.h"

namespace dbsync::inline model {

/// One value as some driver's codec encodes it; nullopt is NULL.
using Cell = std::optional<std::string_view>;

/// A view of cells, each a big-endian 32-bit length (-1 for NULL) and its bytes. Equal rows have equal bytes.
/// It is also the layout of PostgreSQL's binary COPY, whose rows therefore pass through untouched.
class Row {
 public:
  Row() = default;
  explicit Row(std::string_view bytes) : bytes_(bytes) {}

  /// Removes the first cell and returns it. The row must have one.
  Cell Take() {
    const auto size = LoadBigEndian<std::int32_t>(bytes_.data());
    bytes_.remove_prefix(sizeof(size));
    if (size < 0) return std::nullopt;
    const std::string_view cell(bytes_.data(), static_cast<std::size_t>(size));
    bytes_.remove_prefix(cell.size());
    return cell;
  }

  Cell At(std::size_t index) const { return Skip(index).Take(); }

  /// The first `count` cells.
  Row Prefix(std::size_t count) const { return Row(bytes_.substr(0, bytes_.size() - Skip(count).bytes_.size())); }

  std::string_view bytes() const { return bytes_; }
  bool operator==(const Row&) const = default;

 private:
  Row Skip(std::size_t count) const {
    Row rest = *this;
    for (; count > 0; --count) rest.Take();
    return rest;
  }

  std::string_view bytes_;
};

/// Rows in one reused buffer, each prefixed with its size.
class RowBatch {
 public:
  /// Readers stop adding rows at this size, which fits a core's cache.
  static constexpr std::size_t kFullBytes = std::size_t{128} << 10U;

  class Iterator {
   public:
    explicit Iterator(const char* at) : at_(at) {}
    Row operator*() const { return Row({at_ + kHeader, LoadBigEndian<std::uint32_t>(at_)}); }
    Iterator& operator++() {
      at_ += kHeader + LoadBigEndian<std::uint32_t>(at_);
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const char* at_;
  };

  void Add(Row row) {
    buffer_.AppendBigEndian(static_cast<std::uint32_t>(row.bytes().size()));
    buffer_.Append(row.bytes());
    ++rows_;
  }

  /// A row is built as BeginRow, then for each cell either AddCell or BeginCell and EndCell, then EndRow.
  void BeginRow() { row_start_ = Open(); }
  void AddCell(Cell cell) {
    buffer_.AppendBigEndian(cell ? static_cast<std::int32_t>(cell->size()) : -1);
    if (cell) buffer_.Append(*cell);
  }
  Buffer& BeginCell() {
    cell_start_ = Open();
    return buffer_;
  }
  void EndCell() { Close(cell_start_); }
  /// The returned view lasts until the batch changes.
  Row EndRow() {
    Close(row_start_);
    ++rows_;
    return Row(buffer_.view().substr(row_start_ + kHeader));
  }

  /// Empties the batch and returns room for what `bytes()` of a batch of `rows` rows once gave.
  char* Restore(std::size_t size, std::size_t rows) {
    buffer_.Clear();
    rows_ = rows;
    return buffer_.Extend(size);
  }
  void Append(const RowBatch& other) {
    buffer_.Append(other.bytes());
    rows_ += other.rows_;
  }
  void Clear() { Restore(0, 0); }

  std::string_view bytes() const { return buffer_.view(); }
  std::size_t size() const { return rows_; }
  bool empty() const { return rows_ == 0; }
  bool full() const { return buffer_.size() >= kFullBytes; }
  Iterator begin() const { return Iterator(bytes().data()); }
  Iterator end() const { return Iterator(bytes().data() + bytes().size()); }

 private:
  static constexpr std::size_t kHeader = sizeof(std::uint32_t);

  std::size_t Open() {
    buffer_.Extend(kHeader);
    return buffer_.size() - kHeader;
  }
  void Close(std::size_t start) {
    StoreBigEndian(static_cast<std::uint32_t>(buffer_.size() - start - kHeader), buffer_.data() + start);
  }

  Buffer buffer_;
  std::size_t rows_ = 0;
  std::size_t row_start_ = 0;
  std::size_t cell_start_ = 0;
};

/// A stream of rows. Use from one thread at a time.
class RowReader {
 public:
  virtual ~RowReader() = default;

  /// Refills `batch` with at least one row; false once the end is confirmed. Throws if the stream breaks,
  /// so that a short read is never taken for deleted rows.
  virtual bool Next(RowBatch& batch) = 0;
};

/// Calls `visit` with each row. The row's view lasts for that call.
template <typename Visit>
void ForEachRow(RowReader& reader, const Visit& visit) {
  for (RowBatch batch; reader.Next(batch);) {
    for (const Row row : batch) visit(row);
  }
}

}  // namespace dbsync::inline model
