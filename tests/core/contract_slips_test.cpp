#include <gmock/gmock.h>

#include "core/contract_parser.h"
#include "refusal.h"

namespace dbsync {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kSides = "source: sqlite:a\ndest: sqlite:b\n";

Contract Parse(const std::string& text) {
  return ParseContract(text, {.name = "c", .trusted = true, .environment = [](const std::string&) { return ""; }});
}

Contract ParseViant(const std::string& keys) { return Parse(kSides + ("transfer: {}\ntable: t\n" + keys)); }

std::string Repeated(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(RepeatedKey, InViantsYamlTheLastWinsWithANotice) {
  const Contract contract = ParseViant("criteria: {a: 1}\nCriteria: {b: 2, b: 3}");
  EXPECT_EQ(contract.tables.at(0).where, "(b = 3)");
  EXPECT_THAT(contract.notices,
              ElementsAre(HasSubstr("c:6: duplicate key 'Criteria': line 5"), HasSubstr("'b'"), HasSubstr("transfer")));
}

TEST(RepeatedKey, InViantsJsonMapsAreMerged) {
  const Contract contract = Parse(R"({"source": "sqlite:a", "dest": "sqlite:b", "transfer": {}, "table": "t",
      "criteria": {"a": 1}, "criteria": {"b": 2}, "appendOnly": true, "appendOnly": null})");
  EXPECT_EQ(contract.tables.at(0).where, "(a = 1) AND (b = 2)");
  EXPECT_EQ(contract.tables.at(0).mode, Mode::kAppend);
}

TEST(RepeatedKey, OfDbsyncsOwnIsRefusedInViantsContractToo) {
  for (const char* keys : {"where: a\nwhere: b", "mask: {a: null}\nmask: {b: null}", "mask: {a: null, a: keep}"})
    EXPECT_THAT(Refusal([keys] { ParseViant(keys); }), HasSubstr("duplicate key")) << keys;
}

TEST(EmptyVariable, NeverChoosesOtherTablesOrRows) {
  for (const std::string keys : {"tables: ['${X}*']", "table: t\nfrom: ${X}", "destWhere: ${X}", "cursor: ${X}",
                                 "where: tenant like '${X}%'", "exclude: ['${X}_secrets']"})
    EXPECT_THAT(Refusal([&] { Parse(kSides + keys); }), HasSubstr("${X:-}")) << keys;
  for (const std::string source : {"postgres://db/${X}", "{url: sqlite:a, table: '${X}'}", "odbc:DSN=a;Database=${X}"})
    EXPECT_THAT(Refusal([&] { Parse("dest: sqlite:b\nsource: " + source); }), HasSubstr("${X:-}")) << source;
  EXPECT_EQ(Parse("dest: sqlite:b\nsource: postgres://u:${X}@db/shop\nwhere: a ${X:-}").tables.at(0).where, "a");
}

TEST(LargeContract, IsRefusedBeforeItTakesMuchMemory) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[" + Repeated("a,", 500'000) + "]", "200000 commas"},
      {"[" + Repeated("\"\" ", 300'000) + "]", "200000 commas"},
      {"exclude:\n" + Repeated("-\n", 400'000), "past 32 MiB"},
      {"tables: [" + Repeated("a,", 20'001) + "]", "more than 20000"},
  };
  for (const auto& one : cases) EXPECT_THAT(Refusal([&] { Parse(one.first); }), HasSubstr(one.second));
}

TEST(LargeContract, MayListFiveThousandTables) {
  const std::string entry = R"({"table": "t", "mode": "upsert", "idColumns": ["a", "b"], "where": "a > 1"},)";
  EXPECT_EQ(Parse(kSides + ("tables: [" + Repeated(entry, 5000) + "]")).tables.size(), 5000);
}

TEST(MisplacedPassword, IsNotRepeatedFromAGoDescriptorOrAFileName) {
  for (const std::string source : {"{driver: mysql, dsn: 'app@tcp(db)/shop&password=secret'}",
                                   "{driver: postgres, dsn: 'host=db sslmode=require;password=secret'}",
                                   "{driver: 'app:secret@tcp(db)/shop', dsn: mysql}"})
    EXPECT_THAT(Refusal([&] { Parse("table: t\ndest: sqlite:b\nsource: " + source); }), Not(HasSubstr("secret")));
  EXPECT_THAT(Refusal([] { LoadContract("postgres://app:secret@db/shop", {}); }), Not(HasSubstr("secret")));
}

}  // namespace
}  // namespace dbsync
