#include "transfer/drivers/mysql/dialect.h"

#include <fmt/format.h>
#include <zlib.h>

#include "core/digest.h"
#include "core/strings.h"
#include "transfer/drivers/mysql/legacy_text.h"
#include "transfer/drivers/mysql/typed_json.h"
#include "transfer/model/decimal.h"
#include "transfer/model/text.h"

namespace dbsync::drivers::mysql {
namespace {

constexpr std::int64_t kKeyBytes = 3072;
constexpr std::int64_t kCharBytes = 4;

std::uint32_t Crc32(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size())) &
         0x7FFFFFFFU;
}
constexpr TextHash kOwnHash = {"crc32", Crc32};

/// Its cells may hold any bytes, so the image needs their length. A typed document shows where it ends.
bool IsString(const Type& type) {
  if (type.wire == kTypedJson) return false;
  return type.kind == Kind::kText || type.kind == Kind::kBytes || type.kind == Kind::kJson ||
         type.kind == Kind::kOther || type.kind == Kind::kUuid;
}

/// The most that a value adds to the limits on a key and on a row.
std::int64_t Width(const Type& type) {
  if (IsLargeObject(type)) return 12;
  return IsString(type)                ? std::max(type.max_bytes, type.max_chars * kCharBytes) + 2
         : type.kind == Kind::kDecimal ? 30
                                       : 8;
}

Column& ColumnOf(Table& table, const std::string& name) {
  return *std::ranges::find_if(table.columns, [&](const Column& column) { return column.name == name; });
}

/// Eight bytes that no stored float has, as they are a NaN.
constexpr std::string_view kNullFloat = "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF";

}  // namespace

std::string QuoteText(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) {
    if (letter == '\'' || letter == '\\' || letter == '\0') quoted += '\\';
    quoted += letter == '\0' ? '0' : letter;
  }
  return quoted + "'";
}

std::string MysqlDialect::Quote(std::string_view name) const { return Enclose(name, '`'); }

std::string MysqlDialect::Literal(const Value& value, const Type& type) const {
  if (value.kind == Kind::kBytes) return "x'" + Hex(value.bytes) + "'";
  if (value.kind == Kind::kFloat) return fmt::format("{:.17e}", value.real);
  if (value.unmapped) return OwnBytesLiteral(value.bytes, CharsetOf(type));
  Buffer text;
  traits().codec.encode(value, type, text);
  return value.kind == Kind::kInteger || value.kind == Kind::kDecimal ? std::string(text.view())
                                                                      : QuoteText(text.view());
}

std::string MysqlDialect::Readable(const std::string& sql, const Type& type) const {
  // A point's binary form is the only way to a float's own bytes. They are exact, unlike a FLOAT's six digits, and
  // cost the server a fifth of what printing a double does.
  if (type.kind == Kind::kFloat) return "substr(st_aswkb(point(" + sql + ", 0)), 6, 8)";
  if (type.wire == kConverted) return "convert(" + sql + " using utf8mb4)";
  if (type.wire == kLegacy) return LegacyCell(sql, type);
  if (type.wire == kTypedJson) return TypedJsonCell(sql);
  if (type.wire == kCounted) return "cast(" + sql + " as unsigned)";
  return type.wire == kDisplayed ? "(" + sql + " + 0)" : sql;
}

void MysqlDialect::MapTypes(Table& table) const {
  const bool foreign =
      std::ranges::any_of(table.columns, [](const Column& column) { return column.type.family != kFamily; });
  for (Column& column : table.columns) column.type = HomeFor(column.type, flavour_);
  table.clustered = table.PrimaryKey() != nullptr;
  if (!foreign) return;
  for (const ForeignKey& key : table.foreign_keys) BoundKey(table, key.columns);
  if (const Index* key = table.PrimaryKey()) BoundKey(table, key->Columns());
  FitRow(table);
  for (Index& index : table.indexes) {
    const auto share = static_cast<int>(kKeyBytes / kCharBytes / std::ssize(index.parts));
    for (Index::Part& part : index.parts) {
      const Type& type = ColumnOf(table, part.column).type;
      if (!index.unique && (IsLargeObject(type) || type.max_chars > share)) part.prefix = std::min(share, 191);
    }
  }
}

/// Gives the key's strings lengths that an index can take. A longer value then fails the run.
void MysqlDialect::BoundKey(Table& table, const std::vector<std::string>& key) const {
  std::int64_t room = kKeyBytes;
  std::vector<Type*> unbounded;
  for (const std::string& name : key) {
    Type& type = ColumnOf(table, name).type;
    if (IsLargeObject(type) || Width(type) > kKeyBytes / std::ssize(key)) {
      unbounded.push_back(&type);
    } else {
      room -= Width(type);
    }
  }
  for (Type* type : unbounded) {
    const std::int64_t bytes = room / std::ssize(unbounded);
    *type = type->kind == Kind::kBytes ? TypeOf(fmt::format("varbinary({})", bytes), "", flavour_)
                                       : TypeOf(fmt::format("varchar({})", bytes / kCharBytes), "utf8mb4", flavour_);
  }
}

/// Turns the widest VARCHARs that no index has into TEXT, until a row keeps to the server's limit.
void MysqlDialect::FitRow(Table& table) const {
  constexpr std::int64_t kRowBytes = 65'000;
  std::int64_t width = 0;
  std::vector<Type*> movable;
  for (Column& column : table.columns) {
    width += Width(column.type);
    const bool indexed = std::ranges::any_of(
        table.indexes, [&](const Index& index) { return index.unique && Contains(index.Columns(), column.name); });
    if (column.type.name.starts_with("varchar") && !indexed) movable.push_back(&column.type);
  }
  std::ranges::stable_sort(movable, [](const Type* a, const Type* b) { return a->max_chars > b->max_chars; });
  for (auto type = movable.begin(); type != movable.end() && width > kRowBytes; ++type) {
    width -= Width(**type);
    **type = TypeOf("text", "utf8mb4", flavour_);
    width += Width(**type);
  }
}

// MariaDB's JSON is text, and so not `normalised`.
std::optional<TypedJson> MysqlDialect::AsTypedJson(const Column& column) const {
  if (!column.type.normalised) return std::nullopt;
  return TypedJson{HasTypedScalars(Sql(column)), kTypedJson};
}

std::optional<TextHash> MysqlDialect::OwnTextHash() const { return kOwnHash; }

std::string MysqlDialect::Number(const Column& column, KeyHashing::Term::Form form, const TextHash& hash) const {
  using Form = KeyHashing::Term::Form;
  std::string sql =
      column.type.wire == kLegacy ? LegacyTextSql(Sql(column), column.type) : Readable(Sql(column), column.type);
  if (form == Form::kInteger) return column.type.kind == Kind::kInteger ? sql : WholeNumber(sql, "signed");
  // The server counts no leap day in the year 0, and gives NULL for a zero date.
  if (form == Form::kSeconds)
    return fmt::format("(case when year({0}) > 0 then to_seconds({0}) - 63113904000 end)", sql);
  if (form == Form::kBytes && column.type.kind == Kind::kUuid) sql = "cast(" + Sql(column) + " as binary)";
  return hash.name == kOwnHash.name ? "(crc32(" + sql + ") & 2147483647)"
                                    : "cast(conv(left(sha2(" + sql + ", 256), 7), 16, 10) as signed)";
}

std::optional<std::string> MysqlDialect::Slot(const Scope& scope, const KeyHashing& hashing) const {
  std::vector<std::string> numbers;
  for (const KeyHashing::Term& term : hashing.terms) {
    numbers.push_back(Number(scope.columns[term.column], term.form, hashing.hash));
  }
  return CombineTerms(scope, hashing, numbers, "div");
}

std::string RowImage(const Dialect& dialect, const std::vector<Column>& columns) {
  // CONCAT_WS skips a NULL, so each one is first named.
  return "concat_ws(cast(',' as binary), " +
         Join(columns, ", ",
              [&](const Column& column) {
                const std::string sql = dialect.Readable(dialect.Sql(column), column.type);
                const std::string head = IsString(column.type) ? "length(" + sql + ")" : sql;
                const std::string null = column.type.kind == Kind::kFloat ? "x'" + Hex(kNullFloat) + "'" : "'N'";
                return (column.nullable ? "ifnull(" + head + ", " + null + ")" : head) +
                       (IsString(column.type) ? ", cast(" + sql + " as binary)" : "");
              }) +
         ")";
}

std::string HexDigest(const std::string& sql, Flavour flavour) {
  return flavour == Flavour::kMariaDb ? "sha1(" + sql + ")" : "sha2(" + sql + ", 256)";
}

std::uint64_t DigestPrefix(std::string_view bytes, Flavour flavour) {
  return flavour == Flavour::kMariaDb ? Sha1Prefix(bytes) : Sha256Prefix(bytes);
}

void AppendRowImage(Row row, const std::vector<Column>& columns, Buffer& out) {
  for (const Column& column : columns) {
    const Cell cell = row.Take();
    if (cell && IsString(column.type)) {
      AppendInteger(std::ssize(*cell), out);
      out.Append(',');
    }
    out.Append(cell.value_or(column.type.kind == Kind::kFloat ? kNullFloat : "N"));
    if (&column != &columns.back()) out.Append(',');
  }
}

}  // namespace dbsync::drivers::mysql
