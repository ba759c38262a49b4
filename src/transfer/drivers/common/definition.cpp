#include "transfer/drivers/common/definition.h"

#include <fmt/format.h>

#include "core/digest.h"
#include "core/strings.h"

namespace dbsync::drivers {

std::string CreateIndex(const Dialect& dialect, const Index& index, const std::string& name, const TableName& on) {
  return fmt::format("create {}index {} on {} ({})", index.unique ? "unique " : "", dialect.Quote(name),
                     dialect.Name(on), dialect.IndexParts(index));
}

std::string SharedIndexName(const Table& table, const Index& index) {
  constexpr std::size_t kLongest = 48;
  std::string name = table.name.name + (index.primary ? "" : "_" + Join(index.Columns(), "_"));
  if (name.size() > kLongest) name = "index_" + Signature(name).substr(0, 16);
  return name + (index.primary ? "_pkey" : index.unique ? "_key" : "_idx");
}

std::optional<std::string> PortableDefault(const Dialect& dialect, const Column& column, const std::string& now) {
  const Default& value = *column.default_value;
  if (!value.sql.empty()) return value.sql;
  if (value.now && column.type.kind == Kind::kTimestamp) return now;
  if (value.now && column.type.kind == Kind::kDate) return "(current_date)";
  if (!value.literal || column.type.kind == Kind::kBytes) return std::nullopt;
  Value constant = Value::RawText(*value.literal);
  constant.is_list = column.is_set;
  return dialect.LiteralIfFits(constant, column.type);
}

void AddExtras(const Dialect& dialect, const Table& table, const TableName& on, const TryStatement& try_run,
               const Notify& notify) {
  for (const Extra& extra : table.extras) {
    if (extra.head.empty()) continue;
    if (const auto refusal = try_run(extra.head + dialect.Name(on) + extra.tail))
      notify(LeftOut(table, extra.description, *refusal));
  }
}

std::string CounterLags(const Table& table, const Column& column, const std::string& why) {
  return fmt::format("{}: the counter of {} stays behind the source's: {}", table.name.name, column.name, why);
}

}  // namespace dbsync::drivers
