#include "transfer/drivers/postgres/dialect.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/drivers/postgres/text_hash.h"
#include "transfer/model/text.h"

namespace dbsync::drivers::postgres {
namespace {

constexpr TextHash kOwnHash = {"hashtext", [](std::string_view bytes) { return HashBytes(bytes) & 0x7FFFFFFFU; }};

}  // namespace

std::string QuoteText(std::string_view text) {
  std::string quoted = "E'";
  for (const char letter : text) quoted.append(letter == '\'' || letter == '\\' ? 2 : 1, letter);
  return quoted + "'";
}

std::string TextArray(const std::vector<std::string>& texts) { return "array[" + Join(texts, ",", QuoteText) + "]"; }

std::string NameRows(const std::vector<TableName>& tables) {
  return fmt::format("unnest(array[{}]::name[], array[{}]::name[])",
                     Join(tables, ",", [](const TableName& table) { return QuoteText(table.schema); }),
                     Join(tables, ",", [](const TableName& table) { return QuoteText(table.name); }));
}

void AppendInputText(const Value& value, Buffer& out) {
  if (value.kind != Kind::kBytes) return AppendText(value, out);
  out.Append("\\x");
  AppendHex(value.bytes, out);
}

std::string PostgresDialect::Literal(const Value& value, const Type& /*type*/) const {
  Buffer text;
  AppendInputText(value, text);
  return QuoteText(text.view());
}

std::string PostgresDialect::Readable(const std::string& sql, const Type& type) const {
  // Binary arrays and records hold type OIDs, which differ between servers. A cast to text would not do: for inet
  // it is not the type's own output. Nor would `is null`, which also holds for a record of NULLs.
  if (type.kind != Kind::kOther) return sql;
  return fmt::format("case when pg_catalog.num_nulls({0}) = 0 then pg_catalog.format('%s', {0}) end", sql);
}

std::string PostgresDialect::NotStoredIn(const std::vector<TableName>& descendants) const {
  const auto oid = [&](const TableName& table) { return QuoteText(Name(table)) + "::regclass"; };
  return descendants.empty() ? "" : "tableoid not in (" + Join(descendants, ", ", oid) + ")";
}

void PostgresDialect::MapTypes(Table& table) const {
  for (Column& column : table.columns) {
    if (column.type.family != kFamily) column.type = HomeFor(column.type);
    SetLengthUnit(column.type, encoding_ == kNoEncoding);
  }
  for (Index& index : table.indexes) {
    for (Index::Part& part : index.parts)
      part = {.column = part.column, .descending = part.descending && !index.primary};
  }
}

std::optional<TextHash> PostgresDialect::OwnTextHash() const {
  return encoding_ == "UTF8" ? kOwnHash : PortableTextHash();
}

std::string PostgresDialect::Number(const Column& column, KeyHashing::Term::Form form, const TextHash& hash) const {
  using Form = KeyHashing::Term::Form;
  std::string sql = Sql(column);
  if (form == Form::kInteger) return column.type.kind == Kind::kInteger ? sql : WholeNumber(sql, "bigint");
  if (form == Form::kSeconds) {
    return fmt::format(
        "(case when isfinite({0}) then date_part('epoch', date_trunc('second', {0}::timestamp))::bigint - 946684800 "
        "end)",
        sql);
  }
  const bool uuid = form == Form::kBytes && column.type.kind == Kind::kUuid;
  if (hash.name == kOwnHash.name) {
    return fmt::format("({} & 2147483647)",
                       uuid ? "uuid_hash(" + sql + ")" : "hashtext(" + sql + "::text collate \"C\")");
  }
  if (uuid) sql = "uuid_send(" + sql + ")";
  if (form == Form::kText) sql = "convert_to(" + sql + "::text, 'UTF8')";
  return fmt::format("('x' || encode(substr(sha256({}), 1, 4), 'hex'))::bit(28)::int", sql);
}

std::optional<std::string> PostgresDialect::Slot(const Scope& scope, const KeyHashing& hashing) const {
  std::vector<std::string> numbers;
  for (const KeyHashing::Term& term : hashing.terms) {
    numbers.push_back(Number(scope.columns[term.column], term.form, hashing.hash));
  }
  return CombineTerms(scope, hashing, numbers, "/");
}

std::string PostgresDialect::InBuckets(const std::string& slot, const BucketSet& chosen) const {
  std::string bits((chosen.size() + 7) / 8, '\0');
  for (std::size_t bucket = 0; bucket < chosen.size(); ++bucket) {
    if (chosen[bucket])
      bits[bucket / 8] = static_cast<char>(static_cast<unsigned char>(bits[bucket / 8]) | (1U << (bucket % 8)));
  }
  return fmt::format("get_bit(decode('{}', 'hex'), ({} % {})::int) = 1", Hex(bits), slot, chosen.size());
}

}  // namespace dbsync::drivers::postgres
