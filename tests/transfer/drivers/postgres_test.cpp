#include <gtest/gtest.h>

#include <map>

#include "transfer/drivers/postgres/row_local.h"
#include "transfer/drivers/postgres/settings.h"
#include "transfer/drivers/postgres/side_effects.h"
#include "transfer/drivers/postgres/text_hash.h"

namespace dbsync::drivers::postgres {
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

TEST(Settings, AreReadFromEachSpellingOfOptions) {
  EXPECT_EQ(ParseOptions(R"(-c a=1  -cB=x\ y endpoint=host --work-mem=8MB)"),
            (Settings{{"a", "1"}, {"b", "x y"}, {"work_mem", "8MB"}}));
  EXPECT_EQ(SplitSearchPath(R"("$user", Shop,"A, ""b""")"), (std::vector<std::string>{"$user", "shop", R"(A, "b")"}));
}

TEST(Settings, OnlyAPlainSetCanBeMadeLocal) {
  EXPECT_EQ(AsLocal(" SET session app.id = 1; "), "set local app.id = 1\n;");
  EXPECT_EQ(AsLocal("set session authorization a"), "set local session authorization a\n;");
  for (const char* sql : {"set a = 1; set b = 2", "select set_config('a', '1', false)", "settle"})
    EXPECT_EQ(AsLocal(sql), std::nullopt) << sql;
}

/// The counts of the partition s.`name` of s.t.
TextRows Partition(const std::string& name, int made, int ended) {
  const auto row = [&](const std::string& member) {
    return TextRow{{name, std::to_string(made), std::to_string(ended), "1", "f", "s", member, "t"}};
  };
  return {row(name), row("t")};
}

TEST(WriteAudit, NamesOnlyWritesBeyondThoseExpected) {
  const Scope scope{.table = {.name = {"s", "t"}}};
  WriteAudit audit(Partition("a", 5, 5));
  audit.Expect({.action = Change::Action::kUpdate, .scope = &scope, .count = 1});
  const auto reached = [&](TextRows first, const TextRows& second) {
    first.insert(first.end(), second.begin(), second.end());
    return audit.Compare(first).tables;
  };
  EXPECT_TRUE(reached(Partition("a", 5, 6), Partition("b", 1, 0)).empty());
  EXPECT_EQ(reached(Partition("a", 5, 5), Partition("b", 1, 2)), (std::set<TableName>{{"s", "b"}, {"s", "t"}}));
}

}  // namespace
}  // namespace dbsync::drivers::postgres
