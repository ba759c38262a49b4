#include <gmock/gmock.h>

#include "core/contract_parser.h"
#include "refusal.h"
#include "scratch_folder.h"

namespace dbsync {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// `source` and `dest` are more keys for those sides, each after a comma.
std::string Text(const std::string& keys, const std::string& source = "", const std::string& dest = "") {
  return "Table: t\nSource: {DriverName: mysql, Descriptor: 'tcp(a)/x'" + source + "}\n" +
         "Dest: {Driver: postgres, DSN: 'host=b dbname=[dbname]', Parameters: {dbname: dw}" + dest + "}\n" + keys;
}

Contract Parse(const std::string& text) { return ParseContract(text, FileOrigin("/base/job.yaml")); }

Endpoint Source(const std::string& keys) {
  return Parse("table: t\ndest: sqlite:b\ntransfer:\nsource: " + keys).source;
}

TEST(Viant, SyncsTheDestinationsColumnsAndNeverAltersIt) {
  const Contract contract = Parse(Text("where: a = '${NOT_READ}'"));
  EXPECT_TRUE(contract.viant);
  EXPECT_EQ(contract.id, "dw:t");
  EXPECT_TRUE(contract.tables.at(0).columns_from_dest);
  EXPECT_EQ(contract.tables[0].schema_changes, SchemaChanges::kFail);
  EXPECT_EQ(contract.tables[0].where, "a = '${NOT_READ}'");
  EXPECT_TRUE(contract.notices.empty());
}

TEST(Viant, NamesAScheduledFileByItsPath) {
  ContractOrigin origin = FileOrigin("/opt/app/cron/dw/t.yaml");
  origin.scheduled = true;
  EXPECT_EQ(ParseContract(Text(""), origin).id, "app:cron:dw:t.yaml");
}

TEST(Viant, ReadsGoDescriptors) {
  const std::vector<std::pair<std::string, Endpoint>> cases{
      {"{driver: mysql, dsn: 'u:p@/:%41)@tcp(db:1)/x?parseTime=true&tls=true&timeout=1m30s'}",
       {Engine::kMysql, "u", "p@/:%41)", "db", "1", "x", {{"ssl-mode", "verify_identity"}, {"connect_timeout", "90"}}}},
      {"{driver: mysql, dsn: 'u@unix(/run/my.sock)/x'}",
       {Engine::kMysql, "u", "", "", "", "x", {{"socket", "/run/my.sock"}}}},
      {"{driver: mysql, dsn: 'u:p@/x', initSQL: [set @a = 1]}",
       {Engine::kMysql, "u", "p", "127.0.0.1", "", "x", {}, {"set @a = 1"}}},
      {"{driver: postgres, dsn: \"host=db user=u password='a b' dbname=x\"}",
       {Engine::kPostgres, "u", "a b", "db", "", "x", {{"sslmode", "require"}}}},
      {"{driver: postgres, dsn: 'postgres://[::1]/x?sslmode=[tls]', parameters: {tls: disable}}",
       {Engine::kPostgres, "", "", "::1", "", "x", {{"sslmode", "disable"}}}},
      {"{driver: sqlite3, dsn: 'file:a.db?cache=shared'}", {.database = "/base/a.db"}},
      {"{driver: odbc, dsn: DSN=dw}", {.engine = Engine::kOdbc, .database = "DSN=dw"}},
  };
  for (const auto& [keys, expected] : cases) EXPECT_EQ(Source(keys), expected) << keys;
}

TEST(Viant, FillsInCredentialsWhateverTheirCharacters) {
  const ScratchFolder folder;
  const std::string password = "a@b/c' ;}%41[username]";
  folder.Write("reader.json", R"({"Username": "me", "Password": ")" + password + "\"}");
  const auto source = [&folder](const std::string& keys) {
    return Source("{" + keys + ", credentials: " + (folder.path() / "reader").string() + "}");
  };
  for (const char* keys : {"driver: mysql, dsn: '[username]:[password]@tcp(db)/x'",
                           "driver: postgres, dsn: 'postgres://[username]:[password]@db/x'",
                           "driver: postgres, dsn: 'user=[username] password=[password]'"}) {
    EXPECT_EQ(source(keys).user, "me");
    EXPECT_EQ(source(keys).password, password);
  }
  EXPECT_EQ(source("driver: odbc, dsn: 'DSN=x;PWD=[password]'").database, "DSN=x;PWD={a@b/c' ;}}%41[username]}");
}

TEST(Viant, ReadsAConnectionFromTheFileThatUrlNames) {
  const ScratchFolder folder;
  EXPECT_EQ(Source("{url: " + folder.Write("db.yaml", "driverName: mysql\ndescriptor: tcp(db)/x").string() + "}").host,
            "db");
}

TEST(Viant, RefusesConnectionsThatCannotWork) {
  const ScratchFolder folder;
  const std::string locked = folder.Write("locked.json", R"({"Username": "me", "EncryptedPassword": "secret"})");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{driverName: bigquery, credentials: absent}", "'bigquery' is not built in"},
      {"{driver: mysql, dsn: 'u:secret@db/x'}", "user:password@tcp(host:port)/database"},
      {"{driver: postgres, dsn: 'password=my secret'}", "single quotes"},
      {"{driver: mysql, dsn: 'u:[password]@/x'}", "nothing fills [password]"},
      {"{driver: mysql, dsn: /x, credentials: absent}", "no such credentials file"},
      {"{driver: mysql, dsn: /x, credentials: " + locked + "}", "only an EncryptedPassword"},
      {"{driver: postgres, dsn: 'host=db;password=my:secret'}", "plain blank"},
      {"{table: x}", "source has no connection"},
  };
  for (const auto& one : cases) {
    EXPECT_THAT(Refusal([&one] { Source(one.first); }),
                AllOf(HasSubstr(one.second), Not(HasSubstr("y secret")), Not(HasSubstr(":secret"))));
  }
}

TEST(Viant, TurnsCriteriaIntoSql) {
  const TableSpec spec =
      Parse(Text(R"(criteria: {a: "> 0", b: [1, "2", o'k], c: IS NOT NULL, d: 'x\y', e: 5})")).tables.at(0);
  EXPECT_EQ(spec.where,
            "(a > 0) AND (b IN (1, '2', 'o''k')) AND (c IS NOT NULL) AND (d = _utf8mb4 X'785C79') AND (e = 5)");
  EXPECT_THAT(*spec.dest_where, HasSubstr(R"((d = 'x\y'))"));
}

TEST(Viant, GivesEachSideItsOwnCriteriaAndPseudoColumns) {
  const TableSpec spec = Parse(Text("criteria: {Day: 7}", ", pseudoColumns: [{name: day, expression: DAY(t.ts)}]",
                                    ", criteria: {kind: a}"))
                             .tables.at(0);
  EXPECT_EQ(spec.where, "((DAY(t.ts)) = 7)");
  EXPECT_EQ(spec.dest_where, "(kind = 'a')");
  EXPECT_EQ(spec.source_pseudo_columns.at("day"), "DAY(t.ts)");
  EXPECT_EQ(Parse(Text("", ", criteria: {a: 1}")).tables[0].dest_where, "");
}

TEST(Viant, ChoosesTheMode) {
  const auto table = [](const char* keys) { return Parse(Text(keys)).tables.at(0); };
  EXPECT_EQ(table("appendOnly: false").mode, Mode::kMirror);
  EXPECT_EQ(table("appendUpdateOnly: true").mode, Mode::kUpsert);
  EXPECT_EQ(table("appendUpdateOnly: true\nappendOnly: true").mode, Mode::kAppend);
  EXPECT_TRUE(table("idColumns: [id]\ndiff: {newIDOnly: true}").new_ids_only);
  EXPECT_FALSE(table("idColumns: [a, b]\ndiff: {newIDOnly: true}").new_ids_only);
}

TEST(Viant, ReadsPartitionsAndJobKeys) {
  const Contract contract =
      Parse(Text("partition: {columns: [day], threads: 3, providerSQL: one}\nforce: true\ndmlTimeout: 9",
                 ", partitionSQL: two", ", partitionSQL: three"));
  EXPECT_EQ(contract.tables.at(0).partition.source_query, "one");
  EXPECT_EQ(contract.tables[0].partition.dest_query, "three");
  EXPECT_EQ(contract.tables[0].threads, 3);
  EXPECT_TRUE(contract.full);
  EXPECT_EQ(contract.write_timeout, std::chrono::seconds(9));
}

TEST(Viant, TranslatesSchedules) {
  const std::vector<std::pair<std::string, ScheduleSpec>> cases{
      {"{frequency: {unit: hour}, at: {minute: 1}}", {.every = "3600s"}},
      {"{frequency: {value: 5, unit: millisecond}, disabled: true}", {.every = "1s", .active = false}},
      {"{at: {minute: '5, 35', hour: '*'}}", {.cron = "5,35 * * * 0", .timezone = "localtime"}},
      {"{at: {hour: 3, weekDay: '*', tz: Asia/Tokyo}, nextRun: '2030-01-01T00:00:00Z'}",
       {.cron = "0 3 * * *", .timezone = "Asia/Tokyo", .start = "2030-01-01T00:00:00Z"}},
  };
  for (const auto& [keys, expected] : cases) EXPECT_EQ(Parse(Text("schedule: " + keys)).schedule, expected) << keys;
}

TEST(Viant, TakesGosZeroValuesForKeysLeftOut) {
  const Contract contract = Parse(R"({"ID": "", "Table": "", "Columns": null, "Criteria": null, "Chunk": {"Size": 0},
      "Schedule": {"Frequency": null, "Disabled": false}, "Partition": {"ProviderSQL": "", "Columns": null},
      "Source": {"Driver": "mysql", "DriverName": "", "DSN": "/x", "Table": "a", "From": "", "Credentials": ""},
      "Dest": {"Driver": "mysql", "DSN": "/y", "Table": "", "URL": ""}})");
  EXPECT_EQ(contract.id, "a");
  EXPECT_FALSE(contract.schedule);
  EXPECT_FALSE(contract.tables.at(0).chunk_size);
}

TEST(Viant, WarnsOfUnknownKeysAndTellsOnceOfIdleOnes) {
  const Contract contract =
      Parse(Text("Transfer: {BatchSize: 1}\nChunk: {SynMode: x}\nDiff: {CountOnly: true}", ", poolSize: 2"));
  EXPECT_THAT(contract.notices,
              ElementsAre(HasSubstr("transfer, source.poolSize: not needed"), HasSubstr("diff.countOnly: not honoured"),
                          HasSubstr("job.yaml:5: unknown key 'SynMode'; did you mean 'syncMode'?")));
}

TEST(Viant, NeverTakesAMistypedTableForAllTables) {
  EXPECT_THAT(Refusal([] { Parse("x" + Text("")); }), HasSubstr("no table is named"));
}

}  // namespace
}  // namespace dbsync
