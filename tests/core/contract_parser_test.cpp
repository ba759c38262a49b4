#include "core/contract_parser.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "refusal.h"

namespace dbsync {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Not;

constexpr const char* kSides = "source: sqlite:a.db\ndest: sqlite:b.db\n";

ContractOrigin Origin() {
  ContractOrigin origin = FileOrigin("/base/shop.yaml");
  origin.name = "shop.yaml";
  origin.mask_key = "0123456789abcdef";
  origin.environment = [](const std::string& name) -> std::optional<std::string> {
    if (name == "ODD") return "a: [b, #c ${D}";
    if (name == "EMPTY") return "";
    return std::nullopt;
  };
  return origin;
}

Contract Parse(const std::string& keys) { return ParseContract(kSides + keys, Origin()); }

TEST(ContractParser, SyncsAllTablesUnderTheFilesNameByDefault) {
  const Contract contract = Parse("");
  EXPECT_EQ(contract.id, "shop");
  EXPECT_EQ(contract.source.database, "/base/a.db");
  ASSERT_EQ(contract.tables.size(), 1);
  EXPECT_EQ(contract.tables[0].table, "*");
  EXPECT_EQ(contract.tables[0].mode, Mode::kMirror);
}

TEST(ContractParser, ReadsEveryTableKey) {
  const TableSpec spec = Parse(R"(
table: orders
dest_table: copy
IDColumns: id
columns: [id, total]
exclude-columns: [secret]
where: total > 0;
destWhere: ""
mode: Upsert
cursor: changed
cursorOverlap: 5m
allowEmptySource: yes
maxDeletes: 2.5%
schemaChanges: fail
transform: {total: round(total)}
mask: {a: null, b: hash, c: email, d: {value: 010}}
chunk: {size: 100_000, threads: 3}
partition: {columns: [day]}
)")
                             .tables.at(0);
  EXPECT_EQ(spec.dest_table, "copy");
  EXPECT_THAT(spec.id_columns, ElementsAre("id"));
  EXPECT_THAT(spec.columns, ElementsAre("id", "total"));
  EXPECT_THAT(spec.exclude_columns, ElementsAre("secret"));
  EXPECT_EQ(spec.where, "total > 0");
  EXPECT_EQ(spec.dest_where, "");
  EXPECT_EQ(spec.mode, Mode::kUpsert);
  EXPECT_EQ(spec.cursor, "changed");
  EXPECT_EQ(spec.cursor_overlap, 300);
  EXPECT_TRUE(spec.allow_empty_source);
  EXPECT_TRUE(spec.max_deletes->is_percent);
  EXPECT_EQ(spec.max_deletes->amount, 2.5);
  EXPECT_EQ(spec.schema_changes, SchemaChanges::kFail);
  EXPECT_EQ(spec.transform.at("total"), "round(total)");
  EXPECT_EQ(spec.mask.at("a").kind, Mask::Kind::kNull);
  EXPECT_EQ(spec.mask.at("b").kind, Mask::Kind::kHash);
  EXPECT_EQ(spec.mask.at("c").kind, Mask::Kind::kEmail);
  EXPECT_EQ(spec.mask.at("d").value, "010");
  EXPECT_EQ(spec.chunk_size, 100000);
  EXPECT_EQ(spec.threads, 3);
  EXPECT_THAT(spec.partition.columns, ElementsAre("day"));
}

TEST(ContractParser, ReadsTheKeysOfAScheduledJob) {
  const Contract contract = Parse(R"(
schedule: {cron: "*/15 * * * *", timezone: Europe/Berlin, start: 2027-01-01T00:00:00, repeats: 2, priority: 1, active: no}
timeout: 30m
sla: 90s
hooks: {onSuccess: http://a/1, onFailure: https://a/2?x=y, onSla: http://a/3}
)");
  const ScheduleSpec expected{"*/15 * * * *", "", "", "Europe/Berlin", "2027-01-01T00:00:00", 2, 1, false};
  EXPECT_EQ(contract.schedule, expected);
  EXPECT_EQ(contract.timeout, std::chrono::minutes(30));
  EXPECT_EQ(contract.sla, std::chrono::seconds(90));
  EXPECT_EQ(contract.hooks.on_failure, "https://a/2?x=y");
}

TEST(ContractParser, LaysATablesKeysOverTheTopLevel) {
  const Contract contract = Parse(R"(
where: live
maxDeletes: 5
chunk: {size: 7, threads: 2}
mask: {ssn: null}
tables: [a, {table: b, where: old, maxDeletes: null, chunk: {size: 9}, mask: {name: hash}}, {table: c, mask: {}}]
)");
  ASSERT_EQ(contract.tables.size(), 3);
  EXPECT_EQ(contract.tables[0].where, "live");
  EXPECT_EQ(contract.tables[0].max_deletes->amount, 5);
  EXPECT_EQ(contract.tables[1].where, "old");
  EXPECT_FALSE(contract.tables[1].max_deletes);
  EXPECT_EQ(contract.tables[1].chunk_size, 9);
  EXPECT_EQ(contract.tables[1].threads, 2);
  EXPECT_THAT(contract.tables[1].mask, ElementsAre(Key("name"), Key("ssn")));
  EXPECT_TRUE(contract.tables[2].mask.empty());
}

TEST(ContractParser, AddsATablesExcludedColumnsToTheTopLevels) {
  const Contract contract = Parse(R"(
excludeColumns: password
tables: [{table: a, excludeColumns: [note], cascades: allow, mask: {id: keep}}, {table: b, excludeColumns: null}]
)");
  EXPECT_THAT(contract.tables[0].exclude_columns, ElementsAre("password", "note"));
  EXPECT_THAT(contract.tables[0].own_excludes, ElementsAre("note"));
  EXPECT_EQ(contract.tables[0].cascades, Cascades::kAllow);
  EXPECT_EQ(contract.tables[0].mask.at("id").kind, Mask::Kind::kKeep);
  EXPECT_TRUE(contract.tables[1].exclude_columns.empty());
}

TEST(ContractParser, RefusesAnEmptyFilter) {
  for (const char* keys : {"where: ''", "where: ${EMPTY:-}", "tables: [{table: a, where: ' ;'}]"})
    EXPECT_THAT(Refusal([&] { Parse(keys); }), HasSubstr("where: the condition is empty")) << keys;
}

TEST(ContractParser, LetsASideNameItsTableOrQuery) {
  const auto table = [](const char* text) { return ParseContract(text, Origin()).tables.at(0); };
  const TableSpec renamed = table("source: {url: sqlite:a, table: x}\ndest: sqlite:b\ntable: y");
  EXPECT_EQ(renamed.table + ">" + renamed.dest_table, "x>y");
  const TableSpec query = table("source: {url: sqlite:a, from: select 1 -- one}\ndest: {url: sqlite:b, table: y}");
  EXPECT_EQ(query.table, "y");
  EXPECT_EQ(query.query, "select 1 -- one\n");
}

TEST(ContractParser, KeepsNamesThatYamlWouldReadAsOtherTypes) {
  EXPECT_THAT(Parse("columns: [no, 010, 1e3, 1.50, 'null', log_?]").tables[0].columns,
              ElementsAre("no", "010", "1e3", "1.50", "null", "log_?"));
}

TEST(ContractParser, ReadsTheEnvironmentAsTextAndNeverAsYaml) {
  EXPECT_THAT(Parse("columns: [${ODD}, x${EMPTY}y, ${EMPTY:-d}, ${UNSET:-a b}, '$${ODD}', $1]").tables[0].columns,
              ElementsAre("a: [b, #c ${D}", "xy", "d", "a b", "${ODD}", "$1"));
}

TEST(ContractParser, ResolvesAliasesAndMergeKeys) {
  const Contract contract = Parse("tables:\n- &first {table: a, mode: append}\n- {<<: *first, table: b}");
  EXPECT_EQ(contract.tables.at(1).table, "b");
  EXPECT_EQ(contract.tables.at(1).mode, Mode::kAppend);
}

TEST(ContractParser, NamesTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\nidColums: [id]", "shop.yaml:4: unknown key 'idColums'; did you mean 'idColumns'?"},
      {"tables:\n- table: a\n  chunk: {thread: 2}", "shop.yaml:5: unknown key 'thread'; did you mean 'threads'?"},
      {"tables: [{tabel: a}]", "did you mean 'table'?"},
      {"mode: upsert\nmode: mirror", "shop.yaml:4: mode: duplicate key"},
      {"idColumns: [a]\nid_columns: [b]", "shop.yaml:4: id_columns: duplicate key"},
      {"mode: mirrror", "Did you mean 'mirror'?"},
      {"chunk:\n\tsize: 1", "shop.yaml:4: the line is indented with a tab"},
      {"where: \"a\nmode: upsert\n", "a quote is never closed"},
      {"table: a\n---\ntable: b", "one contract in each file"},
      {"table: caf\xE9", "shop.yaml:3: the text is not UTF-8"},
      {"table: ${UNSET}", "shop.yaml:3: table: the environment variable UNSET is not set"},
      {"table: ${EMPTY}", "table: the value is empty"},
      {"table:", "table: a value is missing"},
      {"tables: []", "no table is listed"},
      {"table: a\ntables: [b]", "both given"},
      {"tables: [a, b]\ndestTable: c", "cannot share"},
      {"from: select 1", "a query needs a table"},
      {"where: !active", "tags"},
      {"maxDeletes: 101%", "0% to 100%"},
      {"maxDeletes: -1", "whole number"},
      {"chunk: 5", "chunk: expected a map"},
      {"allowEmptySource: maybe", "true or false"},
      {"mask: {a: scramble}", "null, hash, email"},
      {"timeout: soon", "shop.yaml:3: timeout:"},
      {"schedule: {cron: 61 * * * *}", "shop.yaml:3: schedule:"},
      {"hooks: {onSla: file:///x}", "http://"},
      {"id: a/b", "slash"},
      {"tables: &a [*a]", "an alias refers to a value that holds it"},
      {"tables: " + std::string(40, '[') + std::string(40, ']'), "nested more than 32 deep"},
      {std::string(1 << 20, '['), "more than 100000 nested or listed brackets"},
      {std::string(1 << 20, '{'), "more than 100000 nested or listed brackets"},
      {std::string(3 << 20, ' '), "larger than 2 MiB"},
  };
  for (const auto& one : cases) EXPECT_THAT(Refusal([&one] { Parse(one.first); }), HasSubstr(one.second));
}

TEST(ContractParser, RefusesWhatIsNoContract) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "empty"},
      {"# only a comment\n", "empty"},
      {",", "more follows"},
      {"```yaml\nsource: a\n```", "shop.yaml:1: this line is a Markdown code fence"},
      {"source:\u00A0a\ndest: b", "shop.yaml:1: the line has a no-break space"},
      {"{\n// why\n\"source\": \"a\"}", "shop.yaml:2: // does not start a comment"},
      {"- a", "expected a map"},
      {"source: [", "not valid YAML"},
      {"source: sqlite:a", "no URL for dest"},
      {"sorce: sqlite:a\ndest: sqlite:b", "did you mean 'source'?"},
  };
  for (const auto& one : cases) {
    EXPECT_THAT(Refusal([&one] { ParseContract(one.first, Origin()); }), HasSubstr(one.second));
  }
}

TEST(ContractParser, RefusesAnAliasBomb) {
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 28; ++i) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(Refusal([&bomb] { Parse(bomb); }), HasSubstr("aliases expand"));
}

TEST(ContractParser, HidesThePartOfAPasswordThatACommaCutOff) {
  const auto parse = [] { ParseContract("source: {url: postgres://u:a,secret@db/x}\ndest: sqlite:b", Origin()); };
  EXPECT_THAT(Refusal(parse), Not(HasSubstr("secret")));
}

TEST(ContractParser, NeedsTheMaskKeyOnlyForKeyedMasks) {
  ContractOrigin origin = Origin();
  origin.mask_key.clear();
  EXPECT_EQ(ParseContract(std::string(kSides) + "mask: {a: null}", origin).mask_key, "");
  EXPECT_THAT(Refusal([&] { ParseContract(std::string(kSides) + "mask: {a: hash}", origin); }),
              HasSubstr("DBSYNC_MASK_KEY"));
  EXPECT_EQ(Parse("mask: {a: email}").mask_key, "0123456789abcdef");
}

}  // namespace
}  // namespace dbsync
