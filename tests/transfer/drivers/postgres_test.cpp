#include <gtest/gtest.h>

#include <map>

#include "transfer/drivers/postgres/row_local.h"
#include "transfer/drivers/postgres/text_hash.h"

namespace dbsync::postgres {
namespace {

TEST(TextHash, AgreesWithHashtextOfPostgres15) {
  const std::map<std::string, std::int32_t> cases = {{"", -1477818771},
                                                     {"a", 1075015857},
                                                     {"abc", -785388649},
                                                     {"abcd", -393934804},
                                                     {"abcdefghi", -92131489},
                                                     {"abcdefghijk", -1483803693},
                                                     {"abcdefghijkl", -1586087212},
                                                     {"abcdefghijklm", 405849808},
                                                     {"Grüße aus dem hohen Norden 🦀", 166655171}};
  for (const auto& [text, hash] : cases) EXPECT_EQ(static_cast<std::int32_t>(HashBytes(text)), hash) << text;
}

const Scope kOrders{.table = {.columns = {{.name = "id"}, {.name = "Note"}, {.name = "user"}, {.name = "random"}}},
                    .alias = "t"};

TEST(RowLocal, HoldsForTheRowsOwnColumnsAndPureFunctions) {
  for (const char* sql : {"id % 2 = 0", "t.id between 1 and 9", "lower(\"Note\") like 'select%'", "random > 1"})
    EXPECT_TRUE(IsRowLocal(sql, kOrders)) << sql;
}

TEST(RowLocal, FailsForAllThatMayChangeWhileTheRowDoesNot) {
  for (const char* sql : {"id > now()", "id > 'Yesterday'", "id < current_date", "random() > 0.5", "user = 'a'",
                          "id in (select 1)", "other.id = 1", "mine(id)", "id = 1 -- x", "'open"})
    EXPECT_FALSE(IsRowLocal(sql, kOrders)) << sql;
}

}  // namespace
}  // namespace dbsync::postgres
