#include "transfer/drivers/mysql/tracker.h"

#include <fmt/format.h>

#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/mysql/session.h"
#include "transfer/drivers/session_pool.h"
#include "transfer/support/strings.h"

namespace dbsync::mysql {
namespace {

/// The count and the sum of hashes, 5 and 8 bytes. A row too long to be hashed still counts, so its bucket is read.
constexpr std::string_view kFingerprint =
    "concat(lpad(hex(count(*)), 10, '0'), lpad(hex(cast(ifnull(sum(cast(conv(left({}, 16), 16, 10) as unsigned)), 0)"
    " % 18446744073709551616 as unsigned)), 16, '0'))";

/// A mark is the place in the server's log if that proves anything, then this, then the table's hint.
constexpr char kSeparator = '|';

std::string ProofIn(const std::string& mark) { return mark.substr(0, mark.find(kSeparator)); }
std::string HintIn(const std::string& mark) { return mark.substr(ProofIn(mark).size()); }

class ContentTracker final : public Tracker {
 public:
  ContentTracker(const MysqlDialect& dialect, const Scope& scope, std::string slot, bool is_dest)
      : dialect_(dialect), scope_(scope), slot_(std::move(slot)), is_dest_(is_dest) {}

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
    return (plain ? dynamic_cast<MysqlSession&>(session).log_position() : "") + kSeparator + scope_.table.last_write;
  }

  BucketSet Changed(SessionPool& pool, const std::string& part, const Tally& tally, const std::string& then,
                    const std::string& now) const override {
    BucketSet changed(tally.size());
    if (!ProofIn(then).empty() && ProofIn(then) == ProofIn(now)) return changed;
    // Where a change is unlikely, a scan with no grouping comes first, as it is cheaper.
    if ((is_dest_ || HintIn(then) == HintIn(now)) && Scan(pool, part, 1).Total() == tally.Total()) return changed;
    Scan(pool, part, tally.size()).MarkDifferences(tally, changed);
    return changed;
  }

 private:
  Tally Scan(SessionPool& pool, const std::string& part, std::size_t buckets) const {
    const std::string bucket = buckets == 1 ? "0" : fmt::format("{} % {}", slot_, buckets);
    const std::string fingerprint =
        fmt::format(kFingerprint, HexDigest(RowImage(dialect_, scope_.columns), dialect_.flavour()));
    Tally found(buckets, true);
    pool.ForEachSlice(scope_, part, [&](Session& session, const std::string& slice) {
      // Sixteen bytes for each bucket, of which the first three are its number.
      const std::string sql = fmt::format(
          "select unhex(concat(lpad(hex(b), 6, '0'), f)) from (select {} b, {} f from {}{}{}) x", bucket, fingerprint,
          dialect_.From(scope_), Where(AllOf({scope_.filter, slice})), buckets == 1 ? "" : " group by 1 order by null");
      ForEachRow(*ConnectionOf(session).Stream(sql, false), [&](Row row) {
        const std::string_view entry = row.Take().value_or("");
        if (entry.size() != 16) throw Error(ErrorKind::kData, "the server sent a malformed fingerprint");
        const auto head = LoadBigEndian<std::uint64_t>(entry.data());
        found.Add(static_cast<std::uint32_t>(head >> 40U), static_cast<std::int64_t>(head % (std::uint64_t{1} << 40U)),
                  LoadBigEndian<std::uint64_t>(entry.data() + 8));
      });
    });
    return found;
  }

  const MysqlDialect& dialect_;
  const Scope& scope_;
  std::string slot_;
  bool is_dest_;
};

}  // namespace

std::unique_ptr<Tracker> TrackContent(const MysqlDialect& dialect, const Scope& scope, const Slotting& slotting,
                                      bool is_dest) {
  return std::make_unique<ContentTracker>(dialect, scope, *dialect.Slot(scope, slotting), is_dest);
}

}  // namespace dbsync::mysql
