#include "transfer/run/receipt.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/digest.h"
#include "transfer/capture/pass.h"
#include "transfer/model/stored_value.h"
#include "transfer/ports/queries.h"

namespace dbsync {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Counts, source, dest, inserted, updated, deleted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Transferable, table, partition, counts)
}  // namespace dbsync

namespace dbsync::run {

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

std::string Identity(const write::Target& table) {
  const Scope& scope = table.plan.dest;
  const Dialect& dialect = table.dest.dialect();
  return Signature(fmt::format("{} {} {} {} {}", table.dest.endpoint().Display(), dialect.Name(scope.table.name),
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
void ReadDest(const write::Target& table, const std::string& condition, const std::function<void(Row)>& visit) {
  Scope scope = table.plan.dest;
  scope.filter = scope.KeyFilter();
  ReadRows(table.dest, scope, condition, [&](RowBatch& batch) {
    for (const Row row : batch) visit(row);
  });
}

/// What the witnesses' counts are now, among the rows that meet `condition`.
Witnesses Recount(const write::Target& table, Witnesses witnesses, const std::string& condition) {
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

Witnesses KeyedWitnesses(const write::Target& table) {
  const std::vector<Column> key = table.plan.dest.Key();
  Witnesses witnesses;
  for (const Row row : Sample(table.changes.inserts())) witnesses[FastHash(row.Prefix(key.size()).bytes())] = 1;
  for (const Row row : Sample(table.changes.deletes())) witnesses[FastHash(row.bytes())] = 0;
  SpillSpace space(RowBatch::kFullBytes);
  Spool updated(space);
  updated.Add(Sample(table.changes.updates()));
  // They are read back, since the destination may store a value in its own form.
  capture::ForEachKeyBatch(updated, key, table.dest.dialect(),
                           [&](const RowBatch& /*rows*/, const std::string& condition) {
                             ReadDest(table, condition, [&](Row row) { witnesses[FastHash(row.bytes())] = 1; });
                           });
  return witnesses;
}

/// A row may have had copies before, so they are counted.
Witnesses KeylessWitnesses(const write::Target& table) {
  const Dialect& dialect = table.dest.dialect();
  const RowBatch inserted = Sample(table.changes.inserts());
  RowBatch sample = Sample(table.changes.deletes());
  sample.Append(inserted);
  Witnesses witnesses;
  BucketSet slots(KeyHashing::kSlots);
  KeyHasher hasher(table.plan.hashing);
  for (const Row row : sample) {
    witnesses.try_emplace(FastHash(row.bytes()));
    slots[hasher.Of(row, table.plan.dest, dialect.traits().codec)] = true;
  }
  witnesses = Recount(
      table, std::move(witnesses),
      table.plan.hashing.terms.empty() ? "" : dialect.RowsInBuckets(table.plan.dest, table.plan.hashing, slots));
  // A new row that is not found has changed its form, and is as absent after the commit as before.
  for (const Row row : inserted) {
    if (const std::uint64_t digest = FastHash(row.bytes()); witnesses[digest] == 0) witnesses.erase(digest);
  }
  return witnesses;
}

}  // namespace

std::string WriteReceipt(std::span<const write::Target> tables, Job& job, bool is_kept) {
  JobState state = job.Update();
  Receipt receipt{.items = std::move(state.items), .notices = std::move(state.notices)};
  std::size_t sampled = 0;
  for (const write::Target& table : tables) {
    if (table.plan.create) receipt.tables.try_emplace(Identity(table));
    // With no index to find them by, witnesses cost a scan. That is worth it only for a receipt that is kept.
    const bool is_affordable = table.plan.dest.KeyIsUnique() || is_kept;
    if (table.changes.empty() || !is_affordable || sampled == kMostTables) continue;
    ++sampled;
    Labelled(table.plan.label, [&] {
      Witnesses witnesses = table.plan.key_size() > 0 ? KeyedWitnesses(table) : KeylessWitnesses(table);
      if (!witnesses.empty()) receipt.tables[Identity(table)] = std::move(witnesses);
    });
  }
  return Pack(receipt);
}

bool RedeemReceipt(const std::string& receipt, std::span<const write::Target> tables, Job& job) {
  if (receipt.empty()) return false;
  Receipt read = Unpack<Receipt>(receipt).value_or(Receipt());
  const auto agrees = [&](const auto& entry) {
    return std::ranges::any_of(tables, [&](const write::Target& table) {
      const Witnesses& witnesses = entry.second;
      return Identity(table) == entry.first && (witnesses.empty() || Recount(table, witnesses, "") == witnesses);
    });
  };
  const auto lacks_definitions = [](const write::Target& table) {
    return table.plan.create || !table.plan.added.empty();
  };
  if (read.tables.empty() || std::ranges::any_of(tables, lacks_definitions) ||
      !std::ranges::all_of(read.tables, agrees))
    return false;
  for (Transferable& item : read.items) job.Add(std::move(item));
  for (std::string& notice : read.notices) job.Notice(std::move(notice));
  job.Notice("an earlier try had committed, so nothing was written again");
  return true;
}

}  // namespace dbsync::run
