#include "transfer/capture/stored_state.h"

#include <fmt/format.h>

#include <array>
#include <bit>

#include "core/digest.h"
#include "transfer/plan/planner.h"

// All numbers are big-endian. After the mean row size (8 bytes) and the number of buckets (4), each side has its
// mark's length (4), the mark, a Layout (1), and what that says for each bucket: a count (4) and a hash (8).
// A checkpoint goes on with the parts of its position, each behind its length (4).

namespace dbsync::capture {
namespace {

/// A bucket has one to two times so many bytes of rows. Then the entry takes under 1% of the table, and a change
/// in every thousandth row makes a run read a few percent of it.
constexpr std::uint64_t kBucketBytes = 3600;
constexpr std::uint64_t kMostBuckets = std::uint64_t{1} << 19U;

enum Layout : char { kCounts, kCountsAndHashes, kAsSource };

template <typename Integer>
void AppendNumber(Integer number, std::string& out) {
  std::array<char, sizeof(Integer)> bytes{};
  StoreBigEndian(number, bytes.data());
  out.append(bytes.data(), bytes.size());
}

void AppendString(std::string_view text, std::string& out) {
  AppendNumber(static_cast<std::uint32_t>(text.size()), out);
  out += text;
}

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

  std::string Text() { return std::string(Take(Number<std::uint32_t>())); }

  bool good() const { return good_; }
  bool HasMore() const { return good_ && !rest_.empty(); }

 private:
  std::string_view rest_;
  bool good_ = true;
};

}  // namespace

std::size_t BucketState::BucketsFor(std::uint64_t bytes) {
  return std::bit_floor(std::clamp<std::uint64_t>(bytes / kBucketBytes, 16, kMostBuckets));
}

std::size_t BucketState::FittingBuckets() const {
  return BucketsFor(std::max(source.checksums.Total().rows, dest.checksums.Total().rows) *
                    std::min(row_bytes, 2 * kBucketBytes));
}

std::string BucketState::Encode() const {
  std::string out;
  out.reserve(source.checksums.size() * ((source.checksums.hashed() ? 12 : 4) + (dest.checksums.hashed() ? 12 : 4)) +
              4096);
  AppendNumber(row_bytes, out);
  AppendNumber(static_cast<std::uint32_t>(source.checksums.size()), out);
  for (const Side* side : {&source, &dest}) {
    AppendString(side->mark, out);
    const BucketChecksums& checksums = side->checksums;
    if (side == &dest && (checksums.size() == 0 || checksums == source.checksums)) {
      out.push_back(kAsSource);
      break;
    }
    out.push_back(checksums.hashed() ? kCountsAndHashes : kCounts);
    for (std::size_t i = 0; i < checksums.size(); ++i) {
      AppendNumber(static_cast<std::uint32_t>(checksums[i].rows), out);
      if (checksums.hashed()) AppendNumber(checksums[i].hash, out);
    }
  }
  for (const std::string& part : position) AppendString(part, out);
  return out;
}

std::optional<BucketState> BucketState::Decode(std::string_view bytes) {
  Input in(bytes);
  BucketState entry{.row_bytes = in.Number<std::uint64_t>()};
  const auto buckets = in.Number<std::uint32_t>();
  if (!std::has_single_bit(buckets) || buckets > bytes.size()) return std::nullopt;
  for (Side* side : {&entry.source, &entry.dest}) {
    side->mark = in.Text();
    const auto layout = static_cast<char>(in.Number<std::uint8_t>());
    if (side == &entry.dest && layout == kAsSource) {
      side->checksums = entry.source.checksums;
      break;
    }
    const bool hashed = layout == kCountsAndHashes;
    side->checksums = BucketChecksums(buckets, hashed);
    for (std::size_t i = 0; i < buckets; ++i)
      side->checksums.Set(i, {in.Number<std::uint32_t>(), hashed ? in.Number<std::uint64_t>() : 0});
  }
  while (in.HasMore()) entry.position.push_back(in.Text());
  return in.good() ? std::optional(std::move(entry)) : std::nullopt;
}

std::string StateKey(std::string_view kind, const TableSides& table) {
  const TablePlan& plan = table.plan;
  RowBatch facts;
  facts.BeginRow();
  const auto add_side = [&](const SessionPool& pool, const Scope& scope) {
    facts.AddCell(pool.endpoint().Display());
    for (const std::string& sql : pool.endpoint().init_sql) facts.AddCell(sql);
    facts.AddCell(pool.dialect().Select(scope, scope.columns, ""));
    for (const Column& column : scope.columns) facts.AddCell(fmt::format("{} {}", column.type.name, column.type.wire));
  };
  add_side(table.source, plan.source);
  add_side(table.dest, plan.dest);
  for (const Mask* mask : plan.masks) {
    facts.AddCell(mask == nullptr ? ""
                                  : fmt::format("{} {} {}", static_cast<int>(mask->kind), mask->value,
                                                KeyedDigest(plan.mask_key, "")));
  }
  facts.AddCell(fmt::format("{} {} {}/{} {}", plan.key_size(), static_cast<int>(plan.spec->mode), plan.shard.index,
                            plan.shard.count, kind));
  if (plan.spec->zero_dates == ZeroDates::kNullify) facts.AddCell("nullify");
  return Signature(facts.EndRow().bytes());
}

}  // namespace dbsync::capture
