#include <gtest/gtest.h>
#include <sqlext.h>

#include <tuple>
#include <vector>

#include "../rows.h"
#include "core/error.h"
#include "transfer/drivers/mysql/types.h"
#include "transfer/drivers/odbc/stored.h"
#include "transfer/drivers/odbc/types.h"
#include "transfer/drivers/postgres/types.h"
#include "transfer/drivers/sqlite/types.h"
#include "transfer/model/lossless_cast.h"
#include "transfer/model/text.h"

namespace dbsync::drivers {
namespace {

/// The cell means `text`, and `text` becomes that very cell.
void ExpectBothWays(const Codec& codec, const Type& type, const std::string& cell, const std::string& text) {
  Buffer scratch;
  EXPECT_EQ(Printable(codec.decode(cell, type, scratch)), text);
  LosslessCast caster;
  Value value = Value::RawText(text);
  Buffer encoded;
  ASSERT_TRUE(caster.Fit(value, type) && codec.encode(value, type, encoded)) << text;
  EXPECT_EQ(Hex(encoded.view()), Hex(cell)) << text;
}

TEST(PostgresCodec, AgreesWithTheSendFunctionsOfPostgres15) {
  const std::vector<std::tuple<postgres::TypeOid, std::string, std::string>> cases = {
      {postgres::kBoolOid, "01", "true"},
      {postgres::kInt2Oid, "fffe", "-2"},
      {postgres::kInt4Oid, "00011170", "70000"},
      {postgres::kInt8Oid, "8000000000000000", "-9223372036854775808"},
      {postgres::kFloat4Oid, "3f000000", "0.5"},
      {postgres::kFloat8Oid, "3fb999999999999a", "0.1"},
      {postgres::kNumericOid, "0000000000000000", "0"},
      {postgres::kNumericOid, "0003000140000003000109291a7c", "-12345.678"},
      {postgres::kNumericOid, "0001fffe0000000603e8", "0.000010"},
      {postgres::kNumericOid, "00010002000000000001", "100000000"},
      {postgres::kNumericOid, "00000000c0000000", "NaN"},
      {postgres::kNumericOid, "00000000f0000020", "-Infinity"},
      {postgres::kDateOid, "ffffffff", "1999-12-31"},
      {postgres::kDateOid, "7fffffff", "infinity"},
      {postgres::kDateOid, "fff49d7b", "0044-03-15 BC"},
      {postgres::kTimeOid, "000000141dd76000", "24:00:00"},
      {postgres::kTimestampOid, "0002b58cd3547dc1", "2024-02-29 23:59:59.000001"},
      {postgres::kUuidOid, "6ccd780cbaba102695645b8c656024db", "6ccd780c-baba-1026-9564-5b8c656024db"},
      {postgres::kJsonbOid, "015b315d", "[1]"}};
  for (const auto& [oid, hex, text] : cases)
    ExpectBothWays(postgres::BinaryCodec(), postgres::TypeOf(oid, -1, ""), FromHex(hex), text);
}

TEST(PostgresCodec, RefusesMalformedCells) {
  for (const postgres::TypeOid oid :
       {postgres::kInt4Oid, postgres::kNumericOid, postgres::kUuidOid, postgres::kJsonbOid}) {
    Buffer scratch;
    EXPECT_THROW(postgres::BinaryCodec().decode(FromHex("000100000000000000"), postgres::TypeOf(oid, -1, ""), scratch),
                 Error)
        << oid;
  }
}

TEST(MysqlCodec, SpellsCellsAsTheTextProtocolDoes) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {"bigint(20) unsigned", "18446744073709551615", "18446744073709551615"},
      {"decimal(6,2)", "-1.50", "-1.50"},
      {"double", FromHex("9a9999999999b93f"), "0.1"},
      {"date", "1000-01-01", "1000-01-01"},
      {"time(3)", "-838:59:58.500", "-838:59:58.500000"},
      {"datetime(2)", "2025-01-02 03:04:05.00", "2025-01-02 03:04:05"}};
  for (const auto& [declared, cell, text] : cases)
    ExpectBothWays(mysql::TextCodec(), mysql::TypeOf(declared, "", mysql::Flavour::kMariaDb), cell, text);
}

TEST(SqliteCodec, GivesWhatTheColumnsAffinityWouldStore) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {"integer", "i" + FromHex("ffffffffffffffff"), "-1"},
      {"real", "r" + FromHex("3fb999999999999a"), "0.1"},
      {"text", "t007", "007"},
      {"numeric", "tword", "word"}};
  for (const auto& [declared, cell, text] : cases)
    ExpectBothWays(sqlite::TaggedCodec(), sqlite::TypeOf(declared), cell, text);
}

TEST(OdbcCodec, GivesOneCellForEverySpellingOfAValue) {
  const odbc::Types types(odbc::QuirksOf("PostgreSQL"), "PostgreSQL", {});
  const std::vector<std::tuple<int, std::string, std::string, std::string>> cases = {
      {SQL_INTEGER, "int", "000042", "42"},
      {SQL_NUMERIC, "numeric(6,2)", "-.50", "-0.50"},
      {SQL_DOUBLE, "double precision", "1.0E-1", "0.1"},
      {SQL_CHAR, "character(4)", "ab  ", "ab"},
      {SQL_TYPE_TIME, "time(3) without time zone", "01:02:03.5", "01:02:03.500000"},
      {SQL_VARCHAR, "timestamp(0) without time zone", "2025-01-02 03:04:05+01", "2025-01-02 02:04:05"}};
  for (const auto& [sql_type, name, given, text] : cases) {
    const Type type = types.Of(odbc::Declaration::Parse(sql_type, name));
    Buffer cell;
    odbc::AppendCell(given, type, cell);
    ExpectBothWays(odbc::TextCodec(), type, std::string(cell.view()), text);
  }
}

TEST(OdbcCodec, RecoversTheStorageClassesOfSqlite) {
  const std::vector<std::pair<std::string, std::string>> cases = {{"-1", "69ffffffffffffffff"},
                                                                  {"r1.00000000000000005551e-01", "723fb999999999999a"},
                                                                  {"r-Inf", "72fff0000000000000"},
                                                                  {"t1", "7431"},
                                                                  {"h6100", "746100"},
                                                                  {"X'00FF'", "6200ff"}};
  for (const auto& [given, hex] : cases) {
    Buffer cell;
    odbc::AppendStoredCell(given, cell);
    EXPECT_EQ(Hex(cell.view()), hex) << given;
  }
}

}  // namespace
}  // namespace dbsync::drivers
