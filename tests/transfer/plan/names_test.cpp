#include "transfer/plan/names.h"

#include <gmock/gmock.h>

#include "core/error.h"
#include "core/strings.h"

namespace dbsync::plan {
namespace {

const Namespace kSource{{.identity = "source",
                         .path = {"public"},
                         .tables = {{{"public", "orders"}},
                                    {{"public", "orders_tmp"}},
                                    {{"public", "orders_view"}, false},
                                    {{"public", "dbsync_work_1"}},
                                    {{"sales", "orders"}}}},
                        true};
const Namespace kServer{{.identity = "dest", .path = {"main"}, .tables = {{{"main", "ORDERS"}}}}, true};
const Namespace kFile{{.identity = "file", .path = {""}}, false};

/// The pairs as "source>dest", or the error.
std::string Paired(const std::string& table, const Namespace& dest, const std::string& exclude = "") {
  Contract contract;
  contract.tables.emplace_back().table = table;
  if (!exclude.empty()) contract.exclude = {exclude};
  try {
    return Join(PairTables(contract, kSource, dest), " ",
                [](const Pairing& pairing) { return pairing.label + ">" + pairing.dest_label; });
  } catch (const Error& error) {
    return error.cause();
  }
}

TEST(Names, AreFoundInAnyCaseAndKeepTheirSchemas) {
  EXPECT_EQ(Paired("Orders", kServer), "orders>ORDERS");
  EXPECT_EQ(Paired("sales.orders", kServer), "sales.orders>sales.orders");
  EXPECT_EQ(Paired("sales.orders", kFile), "sales.orders>orders");
  EXPECT_EQ(Paired("orders_view", kFile), "orders_view>orders_view");
}

TEST(Names, PatternsSkipViewsWorkTablesAndExclusions) {
  EXPECT_EQ(Paired("public.*", kFile), "orders>orders orders_tmp>orders_tmp");
  EXPECT_EQ(Paired("*", kServer, "*_tmp"), "orders>ORDERS sales.orders>sales.orders");
}

TEST(Names, ThatFindNothingOrClashAreRefused) {
  EXPECT_THAT(Paired("absent", kFile), testing::HasSubstr("no table absent"));
  EXPECT_THAT(Paired("*", kFile), testing::HasSubstr("would both be written"));
  EXPECT_THAT(Paired("orders", kSource), testing::HasSubstr("the same table"));
}

TEST(Names, AColumnInAnotherCaseMustBeTheOnlyOne) {
  const std::vector<Column> columns = {{.name = "ID"}, {.name = "Id"}, {.name = "Name"}};
  EXPECT_EQ(FindColumn(columns, "Id"), 1U);
  EXPECT_EQ(FindColumn(columns, "name"), 2U);
  EXPECT_EQ(FindColumn(columns, "id"), std::nullopt);
}

}  // namespace
}  // namespace dbsync::plan
