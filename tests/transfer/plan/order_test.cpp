#include "transfer/plan/order.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace dbsync::plan {
namespace {

/// Each table is a letter, followed by those of its parents. A circular group is given in parentheses.
std::string Ordered(const std::vector<std::string>& tables) {
  std::vector<TablePlan> plans;
  for (const std::string& letters : tables) {
    Table& table = plans.emplace_back().dest.table;
    table.name.name = letters.front();
    for (const char parent : letters.substr(1)) table.foreign_keys.push_back({.parent = {"", {parent}}});
  }
  std::string order;
  for (const TableGroup& group : OrderTables(plans)) {
    std::string names;
    for (const std::size_t member : group.members) names += tables[member].front();
    std::ranges::sort(names);
    order += group.circular ? "(" + names + ")" : names;
  }
  return order;
}

TEST(Order, ParentsComeFirst) {
  EXPECT_EQ(Ordered({"abc", "bc", "c"}), "cba");
  EXPECT_EQ(Ordered({"az", "b"}), "ab");
}

TEST(Order, TablesOfACycleFormOneGroup) {
  EXPECT_EQ(Ordered({"aa"}), "(a)");
  EXPECT_EQ(Ordered({"ab", "bc", "cd", "dbe", "e"}), "e(bcd)a");
}

}  // namespace
}  // namespace dbsync::plan
