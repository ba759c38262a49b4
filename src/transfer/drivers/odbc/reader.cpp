#include "transfer/drivers/odbc/reader.h"

#include <fmt/format.h>

#include <cmath>

#include "core/strings.h"
#include "transfer/drivers/odbc/record.h"
#include "transfer/drivers/odbc/spelling.h"
#include "transfer/drivers/odbc/stored.h"

namespace dbsync::drivers::odbc {
namespace {

constexpr std::size_t kPageBytes = std::size_t{1} << 20U;
constexpr std::size_t kFirstRows = 32;

/// Pages start small, as nothing says how large a row is.
std::size_t RowsAfter(const std::optional<Page>& last) {
  if (!last || last->rows == 0) return kFirstRows;
  return std::clamp<std::size_t>(last->rows * kPageBytes / last->bytes, 1, 64 * last->rows);
}

/// The columns of a unique key with no NULLs; none if there is no such key.
std::vector<Column> OrderingKey(const Table& table) {
  for (const Index& index : table.indexes) {
    std::vector<Column> key;
    for (const Index::Part& part : index.parts) key.push_back(*table.Find(part.column));
    if (index.unique && !index.partial && std::ranges::none_of(key, std::mem_fn(&Column::nullable))) return key;
  }
  return {};
}

/// The condition that `key` comes after `row`, or that it does not.
std::string Compared(const Dialect& dialect, const std::vector<Column>& key, Row row, bool after) {
  std::string sql;
  for (std::size_t i = key.size(); i-- > 0;) {
    const std::string name = dialect.Quote(key[i].name);
    const std::string literal = dialect.CellLiteral(row.At(i), key[i].type);
    sql = sql.empty() ? fmt::format("{} {} {}", name, after ? ">" : "<=", literal)
                      : fmt::format("{0} {1} {2} or {0} = {2} and ({3})", name, after ? ">" : "<", literal, sql);
  }
  return sql;
}

/// Each pass takes the rows whose checksum leaves one remainder.
Pager ByPasses(const Dialect& dialect, const Scope& scope, std::string_view condition) {
  constexpr std::int64_t kPassBytes = std::int64_t{48} << 20U;
  const std::int64_t passes = scope.table.bytes / kPassBytes + 1;
  const std::string row = Join(scope.table.columns, ", ", [&](const Column& column) {
    return fmt::format("crc32({})", dialect.Quote(column.name));
  });
  return [&dialect, &scope, condition = std::string(condition), passes, row,
          pass = std::int64_t{0}](std::optional<Page> /*last*/) mutable -> std::optional<std::string> {
    if (pass++ == passes) return std::nullopt;
    const std::string share =
        passes == 1 ? "" : fmt::format("crc32(concat_ws(' ', {})) % {} = {}", row, passes, pass - 1);
    return dialect.Select(scope, scope.columns, AllOf({condition, share}));
  };
}

/// Room for the text of any value of the type; 0 if it has no small limit.
std::size_t WidthOf(const Type& type) {
  constexpr std::int64_t kWidest = 2048;
  constexpr std::int64_t kUsual = 64;
  if (type.dynamic || type.kind == Kind::kJson || type.kind == Kind::kOther) return 0;
  const std::int64_t limit = type.kind == Kind::kText    ? 4 * type.max_chars
                             : type.kind == Kind::kBytes ? type.max_bytes
                             : type.kind == Kind::kDecimal
                                 ? type.precision + (type.precision > 0 ? std::abs(type.scale) : 0)
                                 : kUsual;
  return limit > 0 && limit <= kWidest ? static_cast<std::size_t>(limit + 8) : 0;
}

/// Fetches blocks of rows into arrays. A value that did not fit its array cannot be asked for again in every driver,
/// so results with a column of no limit are fetched by row.
class Fetcher {
 public:
  Fetcher(const std::vector<Column>& columns, const Quirks& quirks) : in_records_(quirks.reads_records) {
    for (const Column& column : columns) {
      Field& field = fields_.emplace_back(Field{.type = column.type, .width = WidthOf(column.type)});
      if (column.type.kind == Kind::kBytes && !column.type.dynamic) field.c_type = SQL_C_BINARY;
      // An unknown driver may print too few digits.
      if (column.type.kind == Kind::kFloat && !quirks.engine) field = {column.type, SQL_C_DOUBLE, sizeof(double)};
    }
    in_blocks_ = !in_records_ && std::ranges::all_of(fields_, [](const Field& field) { return field.width > 0; });
  }

  void Open(const Handle& handle, const std::string& sql) {
    handle.Execute(sql);
    if (in_blocks_) Bind(handle);
  }

  /// Refills `rows`. False if the result has ended, and is closed.
  bool Fill(const Handle& handle) {
    rows.Clear();
    while (rows.bytes().size() < kBatchBytes) {
      if (!handle.Check(SQLFetch(handle.raw))) {
        handle.Check(SQLFreeStmt(handle.raw, SQL_CLOSE));
        return false;
      }
      in_blocks_ ? TakeBlock(handle) : in_records_ ? TakeRecord(handle) : TakeRow(handle);
    }
    return true;
  }

  RowBatch rows;

 private:
  static constexpr std::size_t kBatchBytes = 2 * RowBatch::kFullBytes;

  struct Field {
    Type type;
    SQLSMALLINT c_type = SQL_C_CHAR;
    std::size_t width = 0;
    std::vector<char> values;
    std::vector<SQLLEN> lengths;
  };

  void Bind(const Handle& handle) {
    std::size_t width = 0;
    for (const Field& field : fields_) width += field.width;
    statuses_.resize(kBatchBytes / width + 1);
    handle.Check(SQLSetStmtAttr(handle.raw, SQL_ATTR_ROW_ARRAY_SIZE, Attribute(statuses_.size()), 0));
    handle.Check(SQLSetStmtAttr(handle.raw, SQL_ATTR_ROW_STATUS_PTR, statuses_.data(), 0));
    handle.Check(SQLSetStmtAttr(handle.raw, SQL_ATTR_ROWS_FETCHED_PTR, &fetched_, 0));
    SQLUSMALLINT number = 0;
    for (Field& field : fields_) {
      field.values.resize(field.width * statuses_.size());
      field.lengths.resize(statuses_.size());
      handle.Check(SQLBindCol(handle.raw, ++number, field.c_type, field.values.data(), static_cast<SQLLEN>(field.width),
                              field.lengths.data()));
    }
  }

  void Add(const Field& field, Cell text) {
    if (!text) return rows.AddCell(text);
    if (field.c_type == SQL_C_DOUBLE) {
      double real = 0;
      std::memcpy(&real, text->data(), std::min(text->size(), sizeof(real)));
      TextCodec().encode(Value::Float(real), field.type, rows.BeginCell());
    } else {
      field.type.dynamic ? AppendStoredCell(*text, rows.BeginCell()) : AppendCell(*text, field.type, rows.BeginCell());
    }
    rows.EndCell();
  }

  void TakeBlock(const Handle& handle) {
    for (std::size_t row = 0; row < fetched_; ++row) {
      if (statuses_[row] == SQL_ROW_ERROR) handle.Check(SQL_ERROR);
      rows.BeginRow();
      for (const Field& field : fields_) {
        const auto length = static_cast<std::size_t>(field.lengths[row]);
        const bool is_null = field.lengths[row] == SQL_NULL_DATA;
        if (!is_null && length >= field.width && field.c_type != SQL_C_DOUBLE) {
          throw Error(ErrorKind::kData,
                      "the ODBC driver gave a value that is too long for its type, " + field.type.name,
                      "Read the column through a transform.");
        }
        Add(field, is_null ? Cell() : std::string_view(&field.values[row * field.width], length));
      }
      rows.EndRow();
    }
  }

  void TakeRow(const Handle& handle) {
    rows.BeginRow();
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      text_.Clear();
      Add(fields_[i], handle.Get(i, fields_[i].c_type, text_) ? text_.view() : Cell());
    }
    rows.EndRow();
  }

  void TakeRecord(const Handle& handle) {
    text_.Clear();
    handle.Get(0, SQL_C_CHAR, text_);
    std::string_view record = text_.view();
    rows.BeginRow();
    for (const Field& field : fields_) Add(field, TakeField(record, field.type, scratch_));
    rows.EndRow();
    if (record != ")") ThrowMalformed();
  }

  std::vector<Field> fields_;
  bool in_records_;
  bool in_blocks_ = false;
  std::vector<SQLUSMALLINT> statuses_;
  SQLULEN fetched_ = 0;
  Buffer text_;
  Buffer scratch_;
};

class PageReader final : public RowReader {
 public:
  PageReader(Connection& connection, const std::vector<Column>& columns, Pager pager)
      : fetcher_(std::make_shared<Fetcher>(columns, connection.quirks())),
        statement_(connection),
        pager_(std::move(pager)) {}

  bool Next(RowBatch& batch) override {
    for (batch.Clear(); batch.empty();) {
      std::optional<std::string> sql;
      if (!is_open_) {
        if (pager_) sql = pager_(page_);
        if (!sql) pager_ = nullptr;
        if (!sql) return false;
        page_.emplace();
      }
      const auto more = std::make_shared<bool>();
      statement_.Call([fetcher = fetcher_, sql = std::move(sql), more](const Handle& handle) {
        if (sql) fetcher->Open(handle, *sql);
        *more = fetcher->Fill(handle);
      });
      is_open_ = *more;
      std::swap(batch, fetcher_->rows);
      page_->rows += batch.size();
      page_->bytes += batch.bytes().size();
    }
    return true;
  }

 private:
  std::shared_ptr<Fetcher> fetcher_;
  Statement statement_;
  Pager pager_;  // Null after the end.
  std::optional<Page> page_;
  bool is_open_ = false;
};

}  // namespace

std::unique_ptr<RowReader> ReadPages(Connection& connection, const std::vector<Column>& columns, Pager pager) {
  return std::make_unique<PageReader>(connection, columns, std::move(pager));
}

Pager AtOnce(std::string sql) {
  return [sql = std::move(sql)](std::optional<Page> last) { return last ? std::nullopt : std::optional(sql); };
}

Pager ByCursor(Connection& connection, const std::string& sql) {
  connection.Run("declare dbsync_rows no scroll cursor for " + sql);
  return [&connection, asked = std::size_t{0}](std::optional<Page> last) mutable -> std::optional<std::string> {
    if (last && last->rows < asked) {
      connection.Run("close dbsync_rows");
      return std::nullopt;
    }
    asked = RowsAfter(last);
    return fmt::format("fetch {} from dbsync_rows", asked);
  };
}

Pager ByRanges(Session& session, const OdbcDialect& dialect, const Scope& scope, std::string_view condition) {
  const std::vector<Column> key = OrderingKey(scope.table);
  if (key.empty()) return ByPasses(dialect, scope, condition);
  const std::string order = Join(
      key, ", ", [&](const Column& column) { return dialect.Quote(scope.alias) + "." + dialect.Quote(column.name); });
  return [&session, &dialect, &scope, key, order, condition = std::string(condition),
          lower = std::optional<std::string>("")](std::optional<Page> last) mutable -> std::optional<std::string> {
    if (!lower) return std::nullopt;
    const std::string rest = AllOf({condition, *lower});
    const std::string skip = Dialect::OneRow(static_cast<std::int64_t>(RowsAfter(last)) - 1);
    const RowBatch end = ReadAll(session, dialect.Select(scope, key, rest) + " order by " + order + skip, key);
    lower = end.empty() ? std::nullopt : std::optional(Compared(dialect, key, *end.begin(), true));
    return dialect.Select(scope, scope.columns,
                          AllOf({rest, lower ? Compared(dialect, key, *end.begin(), false) : ""}));
  };
}

}  // namespace dbsync::drivers::odbc
