#include "transfer/write/unique_swaps.h"

#include "core/digest.h"
#include "core/strings.h"

namespace dbsync::write {
namespace {

/// The `number`th of some values that the type holds and that real rows are unlikely to have.
Value PlaceholderValue(const Type& type, std::int64_t number, std::string& text) {
  constexpr std::int64_t kDayIn2037 = 13'800;
  std::int64_t largest = 1'000'000'000'000'000;
  switch (type.kind) {
    case Kind::kInteger:
      return Value::Of(Kind::kInteger, type.max - number);
    case Kind::kDecimal:
      for (int digits = 15; type.precision > 0 && digits > type.precision - type.scale && largest > 1; --digits)
        largest /= 10;
      return Value::Of(Kind::kInteger, largest - 1 - number);
    case Kind::kFloat:
      return Value::Of(Kind::kInteger, (1 << 24) - 1 - number);
    case Kind::kDate:
      return Value::Of(Kind::kDate, 100 * kDayIn2037 - number);
    case Kind::kTimestamp:
      return Value::Of(Kind::kTimestamp, kDayIn2037 * kMicrosPerDay - number * kMicrosPerSecond);
    case Kind::kTime:
      return Value::Of(Kind::kTime, kMicrosPerDay - (number + 1) * kMicrosPerSecond);
    default:
      break;
  }
  // The digits that differ come first, so that they survive a short column.
  constexpr std::string_view kDigits = "~^}{|][_>=<;:/+*)(&%$#!0123456789";
  text.clear();
  for (; text.size() < 6; number /= std::ssize(kDigits))
    text += kDigits[static_cast<std::size_t>(number % std::ssize(kDigits))];
  text += "~@parked.x";
  if (type.kind == Kind::kUuid) return Value::Of(Kind::kUuid, text = Signature(text).substr(0, 16));
  const std::int64_t limit = std::max(type.max_chars, type.max_bytes);
  if (limit > 0 && (type.padded || limit < std::ssize(text))) text.resize(static_cast<std::size_t>(limit), '~');
  return Value::Of(Kind::kText, text);
}

/// A NULL would reach the children too, and they would not follow it back.
bool IsFollowed(const Table& table, const Column& column) {
  return std::ranges::any_of(table.referrers, [&](const ForeignKey& key) {
    return key.ActsOnUpdate() && Contains(table.WithInputs(key.parent_columns), column.name);
  });
}

/// The lower, the less likely a placeholder is to be refused.
int Risk(const Table& table, const Column& column) {
  if (IsFollowed(table, column)) return 4;
  if (column.nullable) return 0;
  if (std::ranges::any_of(table.foreign_keys,
                          [&](const ForeignKey& key) { return Contains(key.columns, column.name); }))
    return 3;
  return column.type.opaque || column.type.kind == Kind::kBool || !column.prerequisites.empty() ? 2 : 1;
}

}  // namespace

std::vector<std::size_t> ColumnsToVacate(const Target& table, bool to_delete, Placeholder placeholder) {
  const Scope& scope = table.plan.dest;
  std::set<std::size_t> chosen;
  for (const Index& index : scope.table.indexes) {
    if (!index.unique || scope.key_size == 0 || (!to_delete && !table.changes.Changes(index.Columns()))) continue;
    std::vector<std::size_t> candidates;
    for (const std::string& name : scope.table.WithInputs(index.Columns())) {
      const auto position = scope.Position(name);
      if (position && *position >= scope.key_size && !scope.columns[*position].immutable &&
          !scope.columns[*position].generated)
        candidates.push_back(*position);
    }
    if (candidates.empty()) continue;
    const auto risk = [&](std::size_t position) { return Risk(scope.table, scope.columns[position]); };
    // In an index with expressions or a condition, it is not known which columns tell rows apart.
    if (!index.partial) std::ranges::stable_sort(candidates, [&](auto a, auto b) { return risk(a) < risk(b); });
    chosen.insert(candidates.front());
    for (const std::size_t position : candidates) {
      if (index.partial && placeholder == Placeholder::kValues && risk(position) <= 1) chosen.insert(position);
    }
  }
  return {chosen.begin(), chosen.end()};
}

void Vacate(ChangeWriter& writer, const Target& table, const std::vector<std::size_t>& columns, const Spool& keys,
            std::uint64_t first, Placeholder placeholder) {
  if (columns.empty() || keys.empty()) return;
  Scope scope = table.plan.dest;
  scope.columns.resize(scope.key_size);
  for (const std::size_t position : columns) scope.columns.push_back(table.plan.dest.columns[position]);

  SpillSpace space(std::size_t{1} << 20U);
  Spool rows(space);
  RowBatch batch;
  LosslessCast caster;
  std::string text;
  const Codec codec = table.dest.dialect().traits().codec;
  ForEachRow(*keys.Read(), [&](Row key) {
    batch.Clear();
    batch.BeginRow();
    for (const Column& column : scope.columns) {
      const bool in_key = !key.bytes().empty();
      if (in_key || (placeholder == Placeholder::kNulls && column.nullable && !IsFollowed(scope.table, column))) {
        batch.AddCell(in_key ? key.Take() : std::nullopt);
        continue;
      }
      Value value = PlaceholderValue(column.type, static_cast<std::int64_t>(first + rows.size()), text);
      const bool fits = caster.Fit(value, column.type);
      if (!fits && column.nullable && !IsFollowed(scope.table, column)) {
        batch.AddCell(std::nullopt);
        continue;
      }
      if (!fits || !codec.encode(value, column.type, batch.BeginCell())) {
        throw Error(ErrorKind::kData,
                    "rows exchange unique values of " + column.name + ", which cannot hold a temporary placeholder",
                    "Nothing was changed. Let the column be NULL, or make its unique key deferrable.");
      }
      batch.EndCell();
    }
    rows.Add(batch.EndRow());
  });
  const Change change{Change::Action::kUpdate, &scope, rows.size(), [&] { return rows.Read(); }, RowsInScope(table)};
  writer.Apply({&change, 1}, false);
}

}  // namespace dbsync::write
