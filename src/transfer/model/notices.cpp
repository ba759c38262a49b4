#include "transfer/model/notices.h"

#include <fmt/format.h>
#include "core/strings.h"

namespace dbsync {

std::string LeftOut(const Table& table, const std::string& what, const std::string& why) {
  return fmt::format("{}: left out {}: {}", table.name.name, what, why);
}

std::string DescribeCheck(const Check& check) {
  return fmt::format("the check {}({})", check.name.empty() ? "" : check.name + " ", check.condition);
}

std::string DescribeIndex(const Index& index) {
  return fmt::format("the {} on ({})", index.unique ? "unique key" : "index", Join(index.Columns(), ", "));
}

std::string DescribeForeignKey(const ForeignKey& key) {
  return fmt::format("the foreign key from ({}) to {}", Join(key.columns, ", "), key.parent.name);
}

}  // namespace dbsync
