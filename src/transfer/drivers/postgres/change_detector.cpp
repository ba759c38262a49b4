#include "transfer/drivers/postgres/change_detector.h"

#include <fmt/format.h>

#include <atomic>
#include <mutex>
#include <sstream>

#include "core/strings.h"
#include "transfer/drivers/postgres/dialect.h"
#include "transfer/drivers/postgres/row_local.h"
#include "transfer/drivers/postgres/session.h"
#include "transfer/drivers/postgres/text_hash.h"
#include "transfer/ports/queries.h"
#include "transfer/ports/session_pool.h"

namespace dbsync::drivers::postgres {
namespace {

/// All that can change what a row reads as and leave its `xmin` alone. The start time rules out another server and a
/// restored one. The statistics' reset time rules out a crash, which may take back commits that we have seen.
/// Then come the table's files and columns, its partitions' too, and the labels and fields of types.
constexpr std::string_view kMark = R"(
with recursive tree(oid) as (select {}::regclass::oid union select inhrelid from tree join pg_inherits on inhparent = oid)
select encode(sha256(convert_to(concat_ws(' ', pg_postmaster_start_time(), pg_stat_get_bgwriter_stat_reset_time(), current_database(),
  (select string_agg(concat(oid, ':', pg_relation_filenode(oid)), ',' order by oid) from tree),
  (select string_agg(concat_ws(':', attnum, attname, atttypid, atttypmod, attcollation, attmissingval,
                               (select oid from pg_attrdef where (adrelid, adnum) = (attrelid, attnum) and attgenerated <> '')),
                     ',' order by attrelid, attnum)
   from pg_attribute where attnum > 0 and attrelid = any(array(
     select oid from tree union select oid from pg_class where relkind = 'c'
     union select typrelid from tree join pg_attribute on attrelid = tree.oid join pg_type t on t.oid = atttypid))),
  (select string_agg(concat(oid, ':', enumlabel), ',' order by oid) from pg_enum)), 'UTF8')), 'hex'),
  txid_snapshot_xmin(s), txid_snapshot_xmax(s), hashtext('{}' collate "C"),
  (select sum(pg_stat_get_tuples_inserted(oid) + pg_stat_get_tuples_updated(oid) + pg_stat_get_tuples_deleted(oid)) from tree)
from txid_current_snapshot() s)";

constexpr std::string_view kProbe = "hashes alike here and there";

struct Moment {
  std::string identity;
  std::uint64_t horizon = 0;  ///< Every transaction before it had ended, and so had its subtransactions.
  std::uint64_t next = 0;
  std::uint64_t writes = 0;        ///< By the statistics, which lag and get lost. They only guide our estimates.
  std::vector<std::uint64_t> own;  ///< Our writes since.

  explicit Moment(const std::string& mark) {
    std::istringstream in(mark);
    in >> identity >> horizon >> next >> writes;
    for (std::uint64_t id = 0; in >> id;) own.push_back(id);
  }

  /// True if no transaction but ours has ended on the whole server, from the horizon until `later`.
  bool IsQuietUntil(const Moment& later) const {
    for (std::uint64_t id = horizon; id < later.next; ++id) {
      if (!Contains(own, id)) return false;
    }
    return true;
  }

  /// The condition that a row was written since. The age of a frozen row wraps around; that can make it
  /// look new, which costs a read, and cannot make a new row look old.
  std::string IsNew() const {
    const auto xid = [](std::uint64_t id) { return fmt::format("'{}'::xid", static_cast<std::uint32_t>(id)); };
    return Join(own, "", [&](std::uint64_t id) { return id < horizon ? "" : "xmin <> " + xid(id) + " and "; }) +
           fmt::format("age(xmin) <= (select age({})) and age(xmin) >= 0", xid(horizon));
  }
};

class VersionDetector final : public ChangeDetector {
 public:
  VersionDetector(const Dialect& dialect, const Scope& scope, const KeyHashing& hashing)
      : dialect_(dialect), scope_(scope), hashing_(hashing), slot_(*dialect.key_hasher()->Slot(scope, hashing)) {}

  Traits traits() const override { return {"row versions (xmin) and counts", 1e9, false}; }
  std::uint64_t Hash(Row /*row*/) const override { return 0; }

  std::string Mark(Session& session, const TableName& table) const override {
    const TextRow row = ConnectionOf(session).Run(fmt::format(kMark, QuoteText(dialect_.Name(table)), kProbe)).at(0);
    const bool hashes_alike = static_cast<std::uint32_t>(row.Number(3)) == HashBytes(kProbe);
    return hashes_alike ? fmt::format("{} {} {} {}", row[0], row[1], row[2], row.Number(4)) : "";
  }

  std::string WithWrites(const std::string& mark, const TransactionIds& own) const override {
    return mark.empty() || own.empty() ? mark : fmt::format("{} {}", mark, fmt::join(own, " "));
  }

  std::optional<std::uint64_t> WritesBetween(const std::string& then, const std::string& now) const override {
    constexpr std::uint64_t kSafeDistance = 1'000'000'000;  // Ages are 32 bits with a sign.
    const Moment before(then);
    const Moment after(now);
    if (now.empty() || before.identity != after.identity || before.next > after.next ||
        after.next - before.horizon >= kSafeDistance)
      return std::nullopt;
    return after.writes - std::min(before.writes, after.writes);
  }

  BucketSet Changed(SessionPool& pool, const std::string& part, const BucketChecksums& checksums,
                    const std::string& then, const std::string& now) const override {
    const Moment before(then);
    const Moment after(now);
    if (before.IsQuietUntil(after)) return BucketSet(checksums.size());
    const std::string is_new = before.IsNew();
    if (before.own.empty() && before.writes != after.writes) return ChangedBuckets(pool, part, checksums, is_new);
    // Two counts are cheaper than a count for each bucket, and tell whether anything has changed.
    std::atomic<std::uint64_t> rows = 0;
    std::atomic<std::uint64_t> new_rows = 0;
    ForEachSlice(pool, scope_, part, [&](Session& session, const std::string& slice) {
      const TextRow row = AsPostgres(session).ReadOne(
          fmt::format("select count(*), count(*) filter (where {}) {}", is_new, From(slice)));
      rows += static_cast<std::uint64_t>(row.Number(0));
      new_rows += static_cast<std::uint64_t>(row.Number(1));
    });
    if (new_rows == 0 && rows == checksums.Total().rows) return BucketSet(checksums.size());
    // So many would touch nearly every bucket, unless they are one run of keys.
    if (new_rows > rows / 4) return BucketSet(checksums.size(), true);
    return ChangedBuckets(pool, part, checksums, is_new);
  }

  /// Where whole-number keys lie close together, the buckets are a list of short key ranges.
  std::string Shortcut(SessionPool& pool, const BucketSet& buckets) const override {
    constexpr std::size_t kMostRanges = 200'000;
    const KeyHashing::Term& term = hashing_.terms.front();
    const Column& key = scope_.columns[term.column];
    if (hashing_.terms.size() > 1 || term.divisor == 1 || key.type.kind != Kind::kInteger || !key.sql.empty() ||
        !scope_.table.HasIndexOn(key.name))
      return {};
    const std::string column = dialect_.Quote(key.name);
    const std::string table = dialect_.RowsOf(scope_.table);
    const TextRow ends =
        AsPostgres(*pool.Take()).ReadOne(fmt::format("select min({0}), max({0}) from {1}", column, table));
    const std::int64_t first = ends.Number(0) / term.divisor;
    const std::int64_t last = ends.Number(1) / term.divisor;
    if (key.nullable || first < 0 || last - first > scope_.table.rows) return {};
    std::vector<std::int64_t> blocks;
    for (std::int64_t block = first; block <= last && blocks.size() < kMostRanges; ++block) {
      if (buckets[static_cast<std::size_t>(block % KeyHashing::kSlots) % buckets.size()]) blocks.push_back(block);
    }
    if (blocks.size() == kMostRanges || std::ssize(blocks) > (last - first) / 8) return {};
    // Block 0 also has the keys just below zero. The offset keeps the planner from joining in any other way.
    return fmt::format(
        "ctid = any(array(select x.ctid from unnest('{{{0}}}'::bigint[]) dbsync_block, lateral (select ctid from {1} "
        "where {2} between"
        " dbsync_block * {3} - (dbsync_block = 0)::int * ({3} - 1) and dbsync_block * {3} + ({3} - 1) offset 0) x))",
        fmt::join(blocks, ","), table, column, term.divisor);
  }

 private:
  std::string From(const std::string& slice) const {
    return "from " + dialect_.From(scope_) + Where(AllOf({scope_.filter, slice}));
  }

  BucketSet ChangedBuckets(SessionPool& pool, const std::string& part, const BucketChecksums& checksums,
                           const std::string& is_new) const {
    BucketChecksums now(checksums.size(), false);
    BucketSet changed(checksums.size());
    std::mutex mutex;
    ForEachSlice(pool, scope_, part, [&](Session& session, const std::string& slice) {
      // Eight bytes for each bucket: its number, and its count or 0 if it has a new row.
      const std::string sql = fmt::format(
          "select string_agg(int8send(bucket::bigint << 40 | case when fresh then 0 else n end), '') from"
          " (select {} % {} as bucket, count(*) as n, bool_or({}) as fresh {} group by 1) x group by bucket >> 14",
          slot_, checksums.size(), is_new, From(slice));
      // The planner expects a group for each row, and would sort them.
      ConnectionOf(session).Run("set local enable_sort = off");
      ForEachRow(*session.Read(sql, {Column()}), [&](Row row) {
        const std::lock_guard lock(mutex);
        for (std::string_view rest = *row.Take(); rest.size() >= 8; rest.remove_prefix(8)) {
          const auto entry = LoadBigEndian<std::uint64_t>(rest.data());
          const auto bucket = static_cast<std::uint32_t>(entry >> 40U);
          const auto count = static_cast<std::int64_t>(entry % (std::uint64_t{1} << 40U));
          now.Add(bucket, count, 0);
          if (count == 0) changed.at(bucket) = true;
        }
      });
      ConnectionOf(session).Run("set local enable_sort = default");
    });
    now.MarkDifferences(checksums, changed);
    return changed;
  }

  const Dialect& dialect_;
  const Scope& scope_;
  const KeyHashing& hashing_;
  std::string slot_;
};

}  // namespace

std::unique_ptr<ChangeDetector> DetectByVersion(const Dialect& dialect, const Scope& scope, const KeyHashing& hashing,
                                                std::string& why_not) {
  const auto is_steady = [&](const Column& column) {
    return !column.type.name.starts_with("reg") && IsRowLocal(column.sql, scope);
  };
  if (!scope.table.stored) {
    why_not = "a view, a query or a foreign table has no row versions";
  } else if (!IsRowLocal(scope.filter, scope) || !std::ranges::all_of(scope.columns, is_steady)) {
    why_not = "its filter or a column may depend on more than the row";
  } else {
    return std::make_unique<VersionDetector>(dialect, scope, hashing);
  }
  return nullptr;
}

}  // namespace dbsync::drivers::postgres
