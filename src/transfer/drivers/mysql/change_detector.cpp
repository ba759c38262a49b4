#include "transfer/drivers/mysql/change_detector.h"

#include <fmt/format.h>

#include "transfer/drivers/mysql/session.h"
#include "transfer/ports/queries.h"
#include "transfer/ports/session_pool.h"

namespace dbsync::drivers::mysql {
namespace {

/// The count and the sum of hashes, 5 and 8 bytes. A row too long to be hashed still counts, so its bucket is read.
constexpr std::string_view kChecksum =
    "concat(lpad(hex(count(*)), 10, '0'), lpad(hex(cast(ifnull(sum(cast(conv(left({}, 16), 16, 10) as unsigned)), 0)"
    " % 18446744073709551616 as unsigned)), 16, '0'))";

/// A mark is the place in the server's log if that proves anything, then this, then the table's hint.
constexpr char kSeparator = '|';

std::string ProofIn(const std::string& mark) { return mark.substr(0, mark.find(kSeparator)); }
std::string HintIn(const std::string& mark) { return mark.substr(ProofIn(mark).size()); }

class ChecksumDetector final : public ChangeDetector {
 public:
  ChecksumDetector(const MysqlDialect& dialect, const Scope& scope, std::string slot, bool is_dest)
      : dialect_(dialect), scope_(scope), slot_(std::move(slot)), is_dest_(is_dest) {}

  Traits traits() const override { return {"sums of row hashes made by the server", 1e8}; }

  std::uint64_t Hash(Row row) const override {
    thread_local Buffer image;
    image.Clear();
    AppendRowImage(row, scope_.columns, image);
    return DigestPrefix(image.view(), dialect_.flavour());
  }

  /// Only plain stored columns of an InnoDB table cannot change without a write to its log.
  std::string Mark(Session& session, const TableName& /*table*/) const override {
    const bool plain = scope_.table.storage == "InnoDB" && scope_.filter.empty() &&
                       std::ranges::all_of(scope_.columns, [](const Column& column) {
                         return column.sql.empty() && !column.generated;
                       });
    return (plain ? dynamic_cast<MysqlSession&>(session).log_position() : "") + kSeparator + scope_.table.last_write;
  }

  BucketSet Changed(SessionPool& pool, const std::string& part, const BucketChecksums& checksums,
                    const std::string& then, const std::string& now) const override {
    BucketSet changed(checksums.size());
    if (!ProofIn(then).empty() && ProofIn(then) == ProofIn(now)) return changed;
    // Where a change is unlikely, a scan with no grouping comes first, as it is cheaper.
    if ((is_dest_ || HintIn(then) == HintIn(now)) && Scan(pool, part, 1).Total() == checksums.Total()) return changed;
    Scan(pool, part, checksums.size()).MarkDifferences(checksums, changed);
    return changed;
  }

 private:
  BucketChecksums Scan(SessionPool& pool, const std::string& part, std::size_t buckets) const {
    const std::string bucket = buckets == 1 ? "0" : fmt::format("{} % {}", slot_, buckets);
    const std::string checksum =
        fmt::format(kChecksum, HexDigest(RowImage(dialect_, scope_.columns), dialect_.flavour()));
    BucketChecksums found(buckets, true);
    ForEachSlice(pool, scope_, part, [&](Session& session, const std::string& slice) {
      // Sixteen bytes for each bucket, of which the first three are its number.
      const std::string sql = fmt::format(
          "select unhex(concat(lpad(hex(b), 6, '0'), f)) from (select {} b, {} f from {}{}{}) x", bucket, checksum,
          dialect_.From(scope_), Where(AllOf({scope_.filter, slice})), buckets == 1 ? "" : " group by 1 order by null");
      ForEachRow(*ConnectionOf(session).Stream(sql, false), [&](Row row) {
        const std::string_view entry = row.Take().value_or("");
        if (entry.size() != 16) throw Error(ErrorKind::kData, "the server sent a malformed checksum");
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

std::unique_ptr<ChangeDetector> DetectByChecksum(const MysqlDialect& dialect, const Scope& scope,
                                                 const KeyHashing& hashing, bool is_dest) {
  return std::make_unique<ChecksumDetector>(dialect, scope, *dialect.Slot(scope, hashing), is_dest);
}

}  // namespace dbsync::drivers::mysql
