#include "transfer/drivers/odbc/dialect.h"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "core/strings.h"
#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/odbc/stored.h"
#include "transfer/drivers/postgres/dialect.h"
#include "transfer/drivers/sqlite/types.h"
#include "transfer/model/decimal.h"
#include "transfer/model/text.h"

namespace dbsync::odbc {
namespace {

TextRows OfferedTypes(Connection& connection) {
  static std::mutex mutex;  // SQLite's driver writes this answer into one buffer for all of its connections.
  const auto lock = connection.quirks().embedded ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
  return connection.Ask([](SQLHSTMT statement) { return SQLGetTypeInfo(statement, SQL_ALL_TYPES); });
}

}  // namespace

OdbcDialect::OdbcDialect(Connection& connection)
    : quirks_(connection.quirks()),
      types_(quirks_, connection.Text(SQL_DBMS_NAME), OfferedTypes(connection)),
      quote_(connection.Text(SQL_IDENTIFIER_QUOTE_CHAR)),
      has_schemas_(!quirks_.embedded && connection.Info<SQLUINTEGER>(SQL_SCHEMA_USAGE) != 0),
      rolls_back_definitions_(quirks_.has_savepoints && connection.Info<SQLUSMALLINT>(SQL_TXN_CAPABLE) == SQL_TC_ALL) {}

Codec OdbcDialect::codec() const { return quirks_.embedded ? sqlite::TaggedCodec() : TextCodec(); }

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
  codec().encode(value, type, text);
  const bool is_number = value.kind == Kind::kInteger || (value.kind == Kind::kDecimal && Decimal::Parse(text.view()));
  return is_number ? std::string(text.view()) : QuoteText(text.view());
}

std::string OdbcDialect::Readable(const std::string& sql, const Type& type) const {
  return quirks_.embedded ? SelectStored(sql) : fmt::format(fmt::runtime(types_.QuirkOf(type).read), sql);
}

// SQLite has one writer, and other products are serializable.
std::string OdbcDialect::ForUpdate() const { return quirks_.engine && !quirks_.embedded ? Dialect::ForUpdate() : ""; }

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

}  // namespace dbsync::odbc
