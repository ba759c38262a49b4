#include "transfer/write/receipt.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "core/strings.h"
#include "transfer/model/digest.h"
#include "transfer/model/stored_value.h"
#include "transfer/ports/queries.h"

namespace dbsync {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Counts, source, dest, inserted, updated, deleted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Transferable, table, partition, counts)

namespace {

constexpr std::size_t kMostTables = 4;
constexpr std::uint64_t kRowsOfEachKind = 8;

/// For the digest of a key or of a whole row, how many rows have it.
using Witnesses = std::map<std::uint64_t, std::uint64_t>;

struct Receipt {
  std::map<std::string, Witnesses> tables;  ///< By `Identity`. A created table is its own witness.
  std::vector<Transferable> items;
  std::vector<std::string> notices;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Receipt, tables, items, notices)

std::string Identity(const TableRun& table) {
  const Scope& scope = table.plan.dest;
  const Dialect& dialect = table.context.dest.dialect();
  return Signature(fmt::format("{} {} {} {} {}", table.context.contract.dest.Display(), dialect.Name(scope.table.name),
                               dialect.Names(scope.columns), scope.key_size, scope.filter));
}

/// A few of the rows, evenly spread.
RowBatch Sample(const Spool& rows) {
  const std::uint64_t stride = rows.size() / kRowsOfEachKind + 1;
  RowBatch sample;
  std::uint64_t position = 0;
  ForEachRow(*rows.Read(), [&](Row row) {
    if (position++ % stride == 0) sample.Add(row);
  });
  return sample;
}

/// Reads the destination's rows that meet `condition`, also those that have left a filter under their key.
void ReadDest(const TableRun& table, const std::string& condition, const std::function<void(Row)>& visit) {
  Scope scope = table.plan.dest;
  scope.filter = scope.KeyFilter();
  ReadRows(table.context.dest, scope, condition, [&](RowBatch& batch) {
    for (const Row row : batch) visit(row);
  });
}

/// What the witnesses' counts are now, among the rows that meet `condition`.
Witnesses Recount(const TableRun& table, Witnesses witnesses, const std::string& condition) {
  for (auto& entry : witnesses) entry.second = 0;
  const auto count = [&](Row cells) {
    if (const auto found = witnesses.find(FastHash(cells.bytes())); found != witnesses.end()) ++found->second;
  };
  ReadDest(table, condition, [&](Row row) {
    count(row);
    if (const Row key = row.Prefix(table.plan.key_size()); key != row) count(key);
  });
  return witnesses;
}

Witnesses KeyedWitnesses(const TableRun& table) {
  const Dialect& dialect = table.context.dest.dialect();
  const std::vector<Column> key = table.plan.dest.Key();
  Witnesses witnesses;
  for (const Row row : Sample(table.differences.inserts())) witnesses[FastHash(row.Prefix(key.size()).bytes())] = 1;
  for (const Row row : Sample(table.differences.deletes())) witnesses[FastHash(row.bytes())] = 0;
  std::vector<std::vector<std::string>> updated;
  for (Row row : Sample(table.differences.updates())) {
    auto& literals = updated.emplace_back();
    for (const Column& column : key) literals.push_back(dialect.CellLiteral(row.Take(), column.type));
  }
  // They are read back, since the destination may spell a value in its own way.
  if (!updated.empty())
    ReadDest(table, dialect.OneOf(key, updated), [&](Row row) { witnesses[FastHash(row.bytes())] = 1; });
  return witnesses;
}

/// A row may have had copies before, so they are counted.
Witnesses KeylessWitnesses(const TableRun& table) {
  const Dialect& dialect = table.context.dest.dialect();
  const RowBatch inserted = Sample(table.differences.inserts());
  RowBatch sample = Sample(table.differences.deletes());
  sample.Append(inserted);
  Witnesses witnesses;
  BucketSet slots(KeyHashing::kSlots);
  KeyHasher hasher(table.hashing);
  for (const Row row : sample) {
    witnesses.try_emplace(FastHash(row.bytes()));
    slots[hasher.Of(row, table.plan.dest, dialect.traits().codec)] = true;
  }
  witnesses = Recount(table, std::move(witnesses),
                      table.hashing.terms.empty() ? "" : dialect.RowsInBuckets(table.plan.dest, table.hashing, slots));
  // A new row that is not found was respelled, and is as absent after the commit as before.
  for (const Row row : inserted) {
    if (const std::uint64_t digest = FastHash(row.bytes()); witnesses[digest] == 0) witnesses.erase(digest);
  }
  return witnesses;
}

}  // namespace

std::string WriteReceipt(const std::deque<TableRun>& tables, const RunContext& context) {
  JobState job = context.job.Update();
  Receipt receipt{.items = std::move(job.items), .notices = std::move(job.notices)};
  std::size_t sampled = 0;
  for (const TableRun& table : tables) {
    if (table.plan.create) receipt.tables.try_emplace(Identity(table));
    // With no index to find them by, witnesses cost a scan. That is worth it only for a receipt that is kept.
    const bool is_affordable = table.plan.dest.KeyIsUnique() || context.options.before_commit;
    if (table.differences.empty() || !is_affordable || sampled == kMostTables) continue;
    ++sampled;
    Labelled(table.plan.label, [&] {
      Witnesses witnesses = table.plan.key_size() > 0 ? KeyedWitnesses(table) : KeylessWitnesses(table);
      if (!witnesses.empty()) receipt.tables[Identity(table)] = std::move(witnesses);
    });
  }
  return Pack(receipt);
}

bool RedeemReceipt(const std::string& receipt, const std::deque<TableRun>& tables, const RunContext& context) {
  if (receipt.empty()) return false;
  Receipt read = Unpack<Receipt>(receipt).value_or(Receipt());
  const auto agrees = [&](const auto& entry) {
    return std::ranges::any_of(tables, [&](const TableRun& table) {
      const Witnesses& witnesses = entry.second;
      return Identity(table) == entry.first && (witnesses.empty() || Recount(table, witnesses, "") == witnesses);
    });
  };
  const auto lacks_definitions = [](const TableRun& table) { return table.plan.create || !table.plan.added.empty(); };
  if (read.tables.empty() || std::ranges::any_of(tables, lacks_definitions) ||
      !std::ranges::all_of(read.tables, agrees))
    return false;
  for (Transferable& item : read.items) context.job.Add(std::move(item));
  for (std::string& notice : read.notices) context.job.Notice(std::move(notice));
  context.job.Notice("an earlier try had committed, so nothing was written again");
  return true;
}

}  // namespace dbsync
