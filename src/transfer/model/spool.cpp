#include "transfer/model/spool.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "core/error.h"

namespace dbsync::inline model {
namespace {

[[noreturn]] void FailToSpill() {
  throw Error(ErrorKind::kConnection,
              fmt::format("cannot use a temporary file: {}", std::generic_category().message(errno)),
              "Free some space, or set TMPDIR to a folder with more.");
}

int OpenNamelessFile() {
  std::string path = std::filesystem::temp_directory_path() / "dbsync-spill-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file < 0) FailToSpill();
  unlink(path.c_str());
  return file;
}

/// Repeats pread or pwrite until all bytes have moved.
template <typename Move, typename Byte>
void MoveAll(Move move, const Descriptor& file, Byte* bytes, std::size_t size, std::uint64_t offset) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t moved = move(file.number(), bytes + done, size - done, static_cast<off_t>(offset + done));
    if (moved <= 0) FailToSpill();
    done += static_cast<std::size_t>(moved);
  }
}

}  // namespace

bool SpillSpace::Reserve(std::size_t size) {
  const std::lock_guard lock(mutex_);
  if (size > memory_left_) return false;
  memory_left_ -= size;
  return true;
}

std::uint64_t SpillSpace::Write(std::string_view bytes) {
  std::uint64_t offset = 0;
  {
    const std::lock_guard lock(mutex_);
    if (!file_) file_.emplace(OpenNamelessFile());
    offset = std::exchange(end_, end_ + bytes.size());
  }
  MoveAll(pwrite, *file_, bytes.data(), bytes.size(), offset);
  return offset;
}

void SpillSpace::Read(std::uint64_t offset, std::size_t size, char* out) const {
  MoveAll(pread, *file_, out, size, offset);
}

class Spool::Reader final : public RowReader {
 public:
  explicit Reader(const Spool& spool) : spool_(spool) {}

  bool Next(RowBatch& batch) override {
    batch.Clear();
    const std::size_t index = next_++;
    if (index == spool_.blocks_.size()) batch.Append(spool_.tail_);
    if (index >= spool_.blocks_.size()) return !batch.empty();
    const Block& block = spool_.blocks_[index];
    if (block.kept) {
      batch.Append(*block.kept);
    } else {
      spool_.space_->Read(block.offset, block.size, batch.Restore(block.size, block.rows));
    }
    return true;
  }

 private:
  const Spool& spool_;
  std::size_t next_ = 0;
};

void Spool::Add(Row row) {
  tail_.Add(row);
  ++rows_;
  if (tail_.bytes().size() >= block_bytes_) StoreTail();
}

void Spool::Add(const RowBatch& batch) {
  StoreTail();
  Store(batch);
  rows_ += batch.size();
}

void Spool::Flush() {
  StoreTail();
  tail_ = {};
}

void Spool::StoreTail() {
  Store(tail_);
  if (tail_.bytes().size() > 4 * block_bytes_) tail_ = {};  // One huge row must not hold its memory for ever.
  tail_.Clear();
}

void Spool::Store(const RowBatch& batch) {
  if (batch.empty()) return;
  Block block{.size = batch.bytes().size(), .rows = batch.size()};
  if (space_->Reserve(block.size)) {
    block.kept = std::make_unique<RowBatch>();
    block.kept->Append(batch);
  } else {
    block.offset = space_->Write(batch.bytes());
  }
  bytes_ += block.size;
  blocks_.push_back(std::move(block));
}

std::unique_ptr<RowReader> Spool::Read() const { return std::make_unique<Reader>(*this); }

void AddProjection(const Spool& rows, const std::vector<std::size_t>& positions, Spool& out) {
  RowBatch batch;
  std::vector<Cell> cells;
  ForEachRow(*rows.Read(), [&](Row row) {
    for (cells.clear(); !row.bytes().empty();) cells.push_back(row.Take());
    batch.Clear();
    batch.BeginRow();
    for (const std::size_t position : positions) batch.AddCell(cells[position]);
    out.Add(batch.EndRow());
  });
}

}  // namespace dbsync::inline model
