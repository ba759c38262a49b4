#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "core/descriptor.h"
#include "transfer/model/row.h"

namespace dbsync::inline model {

/// Room for the rows of many spools: memory up to a budget, then one unlinked file under $TMPDIR, which goes with
/// the process however that ends. Any thread may use it.
class SpillSpace {
 public:
  explicit SpillSpace(std::size_t memory_bytes) : memory_left_(memory_bytes) {}

  /// Takes `size` bytes of the memory budget, if they are left.
  bool Reserve(std::size_t size);
  /// Returns the offset in the file.
  std::uint64_t Write(std::string_view bytes);
  void Read(std::uint64_t offset, std::size_t size, char* out) const;

 private:
  std::mutex mutex_;
  std::size_t memory_left_;         // Guarded by mutex_.
  std::uint64_t end_ = 0;           // Guarded by mutex_.
  std::optional<Descriptor> file_;  // Set once, under mutex_.
};

/// Rows kept for later, in their order. One thread at a time may add; afterwards any number may read.
class Spool {
 public:
  /// `space` must outlive the spool. Only the last `block_bytes` are outside of its budget.
  explicit Spool(SpillSpace& space, std::size_t block_bytes = RowBatch::kFullBytes)
      : space_(&space), block_bytes_(block_bytes) {}

  void Add(Row row);
  void Add(const RowBatch& batch);
  /// Moves the last rows into the space as well.
  void Flush();

  std::unique_ptr<RowReader> Read() const;

  std::uint64_t size() const { return rows_; }
  bool empty() const { return rows_ == 0; }
  std::uint64_t bytes() const { return bytes_ + tail_.bytes().size(); }

 private:
  class Reader;
  struct Block {
    std::uint64_t offset = 0;
    std::size_t size = 0;
    std::size_t rows = 0;
    std::unique_ptr<RowBatch> kept;  ///< Unless it is in the file.
  };

  void Store(const RowBatch& batch);
  void StoreTail();

  SpillSpace* space_;
  std::size_t block_bytes_;
  std::vector<Block> blocks_;
  RowBatch tail_;
  std::uint64_t rows_ = 0;
  std::uint64_t bytes_ = 0;
};

/// Adds to `out` each of `rows` with only the cells at these positions.
void AddProjection(const Spool& rows, const std::vector<std::size_t>& positions, Spool& out);

}  // namespace dbsync::inline model
