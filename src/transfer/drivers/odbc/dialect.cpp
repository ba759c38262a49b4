#include "transfer/drivers/odbc/dialect.h"

#include <fmt/format.h>

#include <mutex>

#include "core/strings.h"
#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/mysql/typed_json.h"
#include "transfer/drivers/odbc/stored.h"
#include "transfer/drivers/postgres/dialect.h"
#include "transfer/drivers/sqlite/types.h"
#include "transfer/model/decimal.h"
#include "transfer/model/text.h"

namespace dbsync::drivers::odbc {
namespace {

TextRows OfferedTypes(Connection& connection) {
  static std::mutex mutex;  // SQLite's driver writes this answer into one buffer for all of its connections.
  const auto lock = connection.quirks().embedded ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
  return connection.Ask([](SQLHSTMT statement) { return SQLGetTypeInfo(statement, SQL_ALL_TYPES); });
}

Dialect::Traits TraitsOf(Connection& connection, const Types& types) {
  const Quirks& quirks = connection.quirks();
  return {.family = types.family(),
          .codec = quirks.embedded ? sqlite::TaggedCodec() : TextCodec(),
          .has_schemas = !quirks.embedded && connection.Info<SQLUINTEGER>(SQL_SCHEMA_USAGE) != 0,
          .locks_rows = quirks.engine && !quirks.embedded,  // Unknown products are serializable.
          .name_limit = quirks.engine == Engine::kPostgres ? postgres::PostgresDialect().traits().name_limit
                        : quirks.engine == Engine::kMysql  ? mysql::MysqlDialect().traits().name_limit
                                                           : NameLimit()};
}

}  // namespace

OdbcDialect::OdbcDialect(Connection& connection)
    : OdbcDialect(connection, Types(connection.quirks(), connection.Text(SQL_DBMS_NAME), OfferedTypes(connection))) {}

OdbcDialect::OdbcDialect(Connection& connection, Types types)
    : Dialect(TraitsOf(connection, types)),
      quirks_(connection.quirks()),
      types_(std::move(types)),
      quote_(connection.Text(SQL_IDENTIFIER_QUOTE_CHAR)),
      rolls_back_definitions_(quirks_.has_savepoints && connection.Info<SQLUSMALLINT>(SQL_TXN_CAPABLE) == SQL_TC_ALL) {}

// A driver that knows no quotes gives a blank. A name is then refused by the server, and never taken for SQL.
std::string OdbcDialect::Quote(std::string_view name) const {
  return Enclose(name, quote_.empty() || quote_ == " " ? '"' : quote_.front());
}

std::string OdbcDialect::QuoteText(std::string_view text) const {
  return quirks_.backslash_escapes ? mysql::QuoteText(text) : Enclose(text, '\'');
}

std::string OdbcDialect::Literal(const Value& value, const Type& type) const {
  if (quirks_.embedded) return StoredLiteral(value);
  if (value.kind == Kind::kBytes) return fmt::format(fmt::runtime(quirks_.bytes), Hex(value.bytes));
  Buffer text;
  traits().codec.encode(value, type, text);
  const bool is_number = value.kind == Kind::kInteger || (value.kind == Kind::kDecimal && Decimal::Parse(text.view()));
  return is_number ? std::string(text.view()) : QuoteText(text.view());
}

std::string OdbcDialect::Readable(const std::string& sql, const Type& type) const {
  return quirks_.embedded ? SelectStored(sql) : fmt::format(fmt::runtime(types_.QuirkOf(type).read), sql);
}

// The driver has no name for the JSON that a query or a transform gives.
std::optional<TypedJson> OdbcDialect::AsTypedJson(const Column& column) const {
  if (quirks_.product != "MySQL" || !(column.type.normalised || column.type.name.empty())) return std::nullopt;
  return TypedJson{
      .test = mysql::HasTypedScalars(Sql(column)),
      .obstacle = Obstacle{
          column.name + " has JSON with a date, a time or bytes, which ODBC reads as strings",
          fmt::format(
              "Use mysql:// URLs on both sides, or make them strings: transform: {{{0}: \"cast({0} as char)\"}}",
              column.name)}};
}

// No other product has inheritance.
std::string OdbcDialect::NotStoredIn(const std::vector<TableName>& descendants) const {
  return postgres::PostgresDialect().NotStoredIn(descendants);
}

void OdbcDialect::MapTypes(Table& table) const {
  std::map<std::string, std::int64_t> room;
  const auto share_out = [&](const std::vector<std::string>& key) {
    for (const std::string& name : key) room[name] = quirks_.key_chars / std::ssize(key);
  };
  for (const ForeignKey& key : table.foreign_keys) share_out(key.columns);
  if (const Index* key = table.PrimaryKey()) share_out(key->Columns());
  for (Column& column : table.columns) {
    column.type = types_.HomeFor(column.type, room[column.name]);
  }
  for (Index& index : table.indexes) {
    for (Index::Part& part : index.parts) part.prefix = 0;
  }
  table.clustered = table.PrimaryKey() != nullptr && (quirks_.embedded || quirks_.key_chars > 0);
  table.has_triggers = quirks_.product.empty();  // What an unknown product's types do to values is checked.
}

}  // namespace dbsync::drivers::odbc
