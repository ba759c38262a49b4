#include "transfer/drivers/sqlite/dialect.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <bit>
#include <cmath>

#include "core/strings.h"
#include "transfer/drivers/sqlite/connection.h"
#include "transfer/model/text.h"

namespace dbsync::drivers::sqlite {
namespace {

/// dbsync_slot(hashing's number, a value for each term)
void ComputeSlot(sqlite3_context* context, int count, sqlite3_value** arguments) {
  const auto& dialect = *static_cast<const SqliteDialect*>(sqlite3_user_data(context));
  const KeyHashing* hashing =
      count > 0 ? dialect.FindHashing(static_cast<std::size_t>(sqlite3_value_int(arguments[0]))) : nullptr;
  if (hashing == nullptr || std::ssize(hashing->terms) != count - 1) return sqlite3_result_null(context);
  KeyHasher hasher(*hashing);
  std::uint32_t slot = 0;
  for (const KeyHashing::Term& term : hashing->terms) slot = hasher.Add(slot, term, ValueOf(*++arguments));
  sqlite3_result_int64(context, slot);
}

/// dbsync_real(bits), since SQLite's parser may round a float's digits to its neighbour.
void ComputeReal(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  sqlite3_result_double(context, std::bit_cast<double>(sqlite3_value_int64(arguments[0])));
}

}  // namespace

std::string SqliteDialect::Literal(const Value& value, const Type& /*type*/) const {
  if (value.kind == Kind::kInteger) return std::to_string(value.integer);
  if (value.kind == Kind::kFloat) {
    const bool short_and_exact = std::abs(value.real) < 1e9 && std::trunc(value.real * 1024) == value.real * 1024;
    return short_and_exact ? fmt::format("{:#}", value.real)
                           : fmt::format("dbsync_real({})", std::bit_cast<std::int64_t>(value.real));
  }
  if (value.kind == Kind::kText && value.bytes.find('\0') == std::string_view::npos) return Enclose(value.bytes, '\'');
  // A cast would take the bytes for the file's own encoding.
  if (value.kind == Kind::kText && encoding_ != "UTF-8")
    return "(" +
           Join(text::Split(value.bytes, '\0'), " || char(0) || ",
                [](std::string_view part) { return Enclose(part, '\''); }) +
           ")";
  const std::string blob = "x'" + Hex(value.bytes) + "'";
  return value.kind == Kind::kBytes ? blob : "cast(" + blob + " as text)";
}

void SqliteDialect::MapTypes(Table& table) const {
  for (Column& column : table.columns) {
    // A default has to mean the same to programs that lack our functions.
    std::optional<Default>& value = column.default_value;
    const bool number = column.type.kind == Kind::kDecimal || column.type.kind == Kind::kFloat;
    if (value && value->sql.empty() && value->literal && number) value->sql = Enclose(*value->literal, '\'');
    // A counter that is still within 63 bits can number the rows.
    const bool counts = column.counter && column.type.kind == Kind::kDecimal && column.type.scale == 0;
    column.type = InEncoding(counts ? TypeOf("integer") : HomeFor(column.type), encoding_);
  }
  table.clustered = table.PrimaryKey() != nullptr;  // Or else its index is built as the rows arrive.
  for (Index& index : table.indexes) {
    for (Index::Part& part : index.parts) part.prefix = 0;
  }
}

std::optional<std::string> SqliteDialect::Slot(const Scope& scope, const KeyHashing& hashing) const {
  const std::lock_guard lock(mutex_);
  hashings_.push_back(hashing);
  return fmt::format(
      "dbsync_slot({}, {})", hashings_.size() - 1,
      Join(hashing.terms, ", ", [&](const KeyHashing::Term& term) { return Sql(scope.columns[term.column]); }));
}

const KeyHashing* SqliteDialect::FindHashing(std::size_t number) const {
  const std::lock_guard lock(mutex_);
  return number < hashings_.size() ? &hashings_[number] : nullptr;
}

void SqliteDialect::Register(sqlite3* connection) const {
  constexpr int kFlags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY;
  auto* self = const_cast<SqliteDialect*>(this);
  sqlite3_create_function(connection, "dbsync_slot", -1, kFlags, self, ComputeSlot, nullptr, nullptr);
  sqlite3_create_function(connection, "dbsync_real", 1, kFlags, nullptr, ComputeReal, nullptr, nullptr);
}

}  // namespace dbsync::drivers::sqlite
