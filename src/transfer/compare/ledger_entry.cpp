#include "transfer/compare/ledger_entry.h"

#include <bit>

#include "transfer/values/buffer.h"

// All numbers are big-endian. After the mean row size (8 bytes) and the number of buckets (4), each side has its
// mark's length (4), the mark, a Layout (1), and what that says for each bucket: a count (4) and a hash (8).

namespace dbsync {
namespace {

enum Layout : std::uint8_t { kCounts, kCountsAndHashes, kAsSource };

class Input {
 public:
  explicit Input(std::string_view bytes) : rest_(bytes) {}

  std::string_view Take(std::size_t size) {
    good_ = good_ && size <= rest_.size();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <typename Integer>
  Integer Number() {
    const std::string_view bytes = Take(sizeof(Integer));
    return good_ ? LoadBigEndian<Integer>(bytes.data()) : 0;
  }

  bool IsUsedUp() const { return good_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool good_ = true;
};

}  // namespace

std::string LedgerEntry::Encode() const {
  Buffer out;
  out.AppendBigEndian(row_bytes);
  out.AppendBigEndian(static_cast<std::uint32_t>(source.tally.size()));
  for (const Side* side : {&source, &dest}) {
    out.AppendBigEndian(static_cast<std::uint32_t>(side->mark.size()));
    out.Append(side->mark);
    if (side == &dest && dest.tally == source.tally) {
      out.Append(kAsSource);
      break;
    }
    bool hashed = false;
    for (std::size_t i = 0; i < side->tally.size() && !hashed; ++i) hashed = side->tally[i].hash != 0;
    out.Append(hashed ? kCountsAndHashes : kCounts);
    for (std::size_t i = 0; i < side->tally.size(); ++i) {
      out.AppendBigEndian(static_cast<std::uint32_t>(side->tally[i].rows));
      if (hashed) out.AppendBigEndian(side->tally[i].hash);
    }
  }
  return std::string(out.view());
}

std::optional<LedgerEntry> LedgerEntry::Decode(std::string_view bytes) {
  Input in(bytes);
  LedgerEntry entry{.row_bytes = in.Number<std::uint64_t>()};
  const auto buckets = in.Number<std::uint32_t>();
  if (!std::has_single_bit(buckets) || buckets > bytes.size()) return std::nullopt;
  for (Side* side : {&entry.source, &entry.dest}) {
    side->mark = in.Take(in.Number<std::uint32_t>());
    const auto layout = in.Number<std::uint8_t>();
    if (side == &entry.dest && layout == kAsSource) {
      side->tally = entry.source.tally;
      break;
    }
    side->tally = Tally(buckets);
    const bool hashed = layout == kCountsAndHashes;
    for (std::size_t i = 0; i < buckets; ++i)
      side->tally[i] = {in.Number<std::uint32_t>(), hashed ? in.Number<std::uint64_t>() : 0};
  }
  return in.IsUsedUp() ? std::optional(std::move(entry)) : std::nullopt;
}

}  // namespace dbsync
