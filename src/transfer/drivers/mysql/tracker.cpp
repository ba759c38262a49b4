#include "transfer/drivers/mysql/tracker.h"

#include <fmt/format.h>

#include <atomic>
#include <cstdlib>

#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/mysql/session.h"
#include "transfer/drivers/session_pool.h"
#include "transfer/support/strings.h"

namespace dbsync::mysql {
namespace {

/// The buckets wait in a variable, so that they cross the wire only if their total has changed. Each is its number
/// (3 bytes), its count (5) and its hash (8). A row too long to be hashed still counts.
constexpr std::string_view kScan = R"(
select count(*), ifnull(sum(n), 0), ifnull(sum(h) % 18446744073709551616, 0),
       group_concat(unhex(concat(lpad(hex(b), 6, '0'), lpad(hex(n), 10, '0'), lpad(hex(h), 16, '0'))) separator '')
into @dbsync_buckets, @dbsync_rows, @dbsync_hash, @dbsync_list
from (select {} % {} b, count(*) n,
             cast(ifnull(sum(cast(conv(left({}, 16), 16, 10) as unsigned)), 0) % 18446744073709551616 as unsigned) h
      from {}{} group by 1 order by null) x)";
constexpr std::size_t kEntrySize = 16;

class ContentTracker final : public Tracker {
 public:
  ContentTracker(const MysqlDialect& dialect, const Scope& scope, std::string slot)
      : dialect_(dialect), scope_(scope), slot_(std::move(slot)) {}

  std::string Method() const override { return "sums of row hashes made by the server"; }
  double Speed() const override { return 1e8; }

  std::uint64_t Hash(Row row) const override {
    thread_local Buffer image;
    image.Clear();
    AppendRowImage(row, scope_.columns, image);
    return DigestPrefix(image.view(), dialect_.flavour());
  }

  /// Only plain stored columns of an InnoDB table cannot change without a write to its log.
  std::string Mark(Session& session, const TableName& /*table*/) const override {
    const bool plain =
        scope_.table.storage == "InnoDB" && scope_.filter.empty() &&
        All(scope_.columns, [](const Column& column) { return column.sql.empty() && !column.generated; });
    return plain ? dynamic_cast<MysqlSession&>(session).log_position() : "";
  }

  BucketSet Changed(SessionPool& pool, const std::string& part, const Tally& tally, const std::string& then,
                    const std::string& now) const override {
    if (!then.empty() && then == now) return BucketSet(tally.size());
    const Fingerprint before = tally.Total();
    std::atomic<std::uint64_t> rows = 0;
    std::atomic<std::uint64_t> hash = 0;
    const auto is_as_before = [&] { return Fingerprint{rows, hash} == before; };
    Tally found(tally.size(), true);
    std::atomic<std::int64_t> missing = 0;
    const auto scan = [&](Session& session, const std::string& slice) {
      ConnectionOf(session).Run(fmt::format(kScan, slot_, tally.size(),
                                            HexDigest(RowImage(dialect_, scope_.columns), dialect_.flavour()),
                                            dialect_.From(scope_), Where(AllOf({scope_.filter, slice}))));
      const TextRow row = ConnectionOf(session).Run("select @dbsync_buckets, @dbsync_rows, @dbsync_hash").at(0);
      missing += row.Number(0);
      rows += static_cast<std::uint64_t>(row.Number(1));
      hash += std::strtoull(row[2].c_str(), nullptr, 10);
    };
    const auto fetch = [&](Session& session) {
      if (is_as_before()) return;
      const std::string list = ConnectionOf(session).Run("select @dbsync_list").at(0)[0];
      for (std::size_t at = 0; at + kEntrySize <= list.size(); at += kEntrySize, --missing) {
        const auto head = LoadBigEndian<std::uint64_t>(list.data() + at);
        found.Add(static_cast<std::uint32_t>(head >> 40U), static_cast<std::int64_t>(head % (std::uint64_t{1} << 40U)),
                  LoadBigEndian<std::uint64_t>(list.data() + at + 8));
      }
    };
    pool.ForEachSlice(scope_, part, scan, fetch);
    if (is_as_before()) return BucketSet(tally.size());
    BucketSet changed(tally.size(), missing != 0);  // A low max_allowed_packet cuts the list.
    found.MarkDifferences(tally, changed);
    return changed;
  }

 private:
  const MysqlDialect& dialect_;
  const Scope& scope_;
  std::string slot_;
};

}  // namespace

std::unique_ptr<Tracker> TrackContent(const MysqlDialect& dialect, const Scope& scope, const Slotting& slotting) {
  return std::make_unique<ContentTracker>(dialect, scope, *dialect.Slot(scope, slotting));
}

}  // namespace dbsync::mysql
