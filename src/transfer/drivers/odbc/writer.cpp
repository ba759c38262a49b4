#include "transfer/drivers/odbc/writer.h"

#include <span>

#include "core/strings.h"
#include "transfer/drivers/sqlite/types.h"
#include "transfer/model/text.h"

namespace dbsync::drivers::odbc {
namespace {

/// The known products take any value as text. Another driver may pass text for a number or a date on unconverted.
std::optional<SQLSMALLINT> ConvertedTo(const Type& type) {
  switch (type.kind) {
    case Kind::kBool:
      return SQL_SMALLINT;
    case Kind::kInteger:
      return type.max > INT32_MAX ? SQL_BIGINT : SQL_INTEGER;
    case Kind::kFloat:
      return SQL_DOUBLE;
    case Kind::kDate:
      return SQL_TYPE_DATE;
    case Kind::kTime:
      return SQL_TYPE_TIME;
    case Kind::kTimestamp:
      return SQL_TYPE_TIMESTAMP;
    default:
      return std::nullopt;
  }
}

/// One parameter's values, each in `width` bytes.
struct Array {
  SQLSMALLINT c_type = SQL_C_CHAR;
  std::size_t width = 0;
  Buffer values;
  std::vector<SQLLEN> lengths;

  SQLSMALLINT SqlType() const {
    constexpr std::size_t kLongestVarying = 4000;
    if (c_type == SQL_C_CHAR) return width > kLongestVarying ? SQL_LONGVARCHAR : SQL_VARCHAR;
    if (c_type == SQL_C_BINARY) return width > kLongestVarying ? SQL_LONGVARBINARY : SQL_VARBINARY;
    return c_type == SQL_C_DOUBLE ? SQL_DOUBLE : SQL_BIGINT;
  }

  void Fill(SQLSMALLINT type, std::span<const Cell> cells) {
    c_type = type;
    width = 1;
    for (const Cell& cell : cells) width = std::max(width, cell ? cell->size() + 1 : 0);
    values.Clear();
    lengths.clear();
    for (const Cell& cell : cells) {
      char* place = values.Extend(width);
      if (cell) place[cell->copy(place, width)] = '\0';
      lengths.push_back(cell ? std::ssize(*cell) : SQL_NULL_DATA);
    }
  }

  /// Takes one cell of SQLite's, which says what it holds.
  void FillStored(Cell cell) {
    const char storage = cell ? cell->front() : char{sqlite::kTextClass};
    if (cell) cell->remove_prefix(1);
    if (storage == sqlite::kTextClass || storage == sqlite::kBlobClass)
      return Fill(storage == sqlite::kTextClass ? SQL_C_CHAR : SQL_C_BINARY, {&cell, 1});
    const auto bits = LoadBigEndian<std::uint64_t>(cell->data());
    cell.emplace(reinterpret_cast<const char*>(&bits), sizeof(bits));
    Fill(storage == sqlite::kRealClass ? SQL_C_DOUBLE : SQL_C_SBIGINT, {&cell, 1});
  }

  /// Takes all cells as one value, in the syntax of PostgreSQL's arrays.
  void FillList(const Type& type, std::span<const Cell> cells) {
    c_type = SQL_C_CHAR;
    values.Clear();
    for (const Cell& cell : cells) {
      values.Append(values.size() == 0 ? '{' : ',');
      cell ? AppendElement(*cell, type.kind == Kind::kBytes) : values.Append("NULL");
    }
    values.Append('}');
    lengths = {static_cast<SQLLEN>(values.size())};
    values.Append('\0');
    width = values.size();
  }

  void AppendElement(std::string_view cell, bool binary) {
    values.Append(binary ? R"("\\x)" : R"(")");
    if (binary) {
      AppendHex(cell, values);
    } else {
      char* at = values.Room(2 * cell.size());
      for (const char letter : cell) {
        if (letter == '"' || letter == '\\') *at++ = '\\';
        *at++ = letter;
      }
      values.Keep(at);
    }
    values.Append('"');
  }
};

}  // namespace

/// All that a write uses, so that it can be abandoned.
class Binder {
 public:
  Binder(Command command, const Quirks& quirks)
      : command_(std::move(command)),
        stored_(quirks.embedded),
        is_known_(quirks.engine.has_value()),
        cells_(command_.parameters.size()) {}

  void Run(const Handle& handle) {
    affected = 0;
    for (std::vector<Cell>& column : cells_) column.clear();
    std::size_t widest = 0;
    for (const Row row : rows) {
      widest = std::max(widest, row.bytes().size());
      if (IsFull(widest)) {
        Execute(handle);
        widest = row.bytes().size();
      }
      Add(row);
    }
    Execute(handle);
  }

  RowBatch rows;
  std::uint64_t affected = 0;

 private:
  /// Must the rows that wait be sent before one more is added? In an array, every value takes the room of the longest.
  bool IsFull(std::size_t widest) const {
    constexpr std::size_t kArrayBytes = std::size_t{1} << 20U;
    constexpr std::size_t kGroupParameters = 200;
    const std::size_t waiting = cells_[0].size();
    if (waiting == 0 || command_.takes_lists) return false;
    if (!stored_) return widest * waiting > kArrayBytes;
    return !command_.for_rows || waiting * cells_.size() >= kGroupParameters;
  }

  void Add(Row row) {
    row_.clear();
    while (!row.bytes().empty()) row_.push_back(row.Take());
    for (std::size_t i = 0; i < cells_.size(); ++i) cells_[i].push_back(row_[command_.parameters[i].cell]);
  }

  /// For a statement that has the parameters `times` over.
  void Prepare(const Handle& handle, std::size_t times) {
    if (arrays_.size() == times * cells_.size()) return;
    handle.Check(SQLFreeStmt(handle.raw, SQL_RESET_PARAMS));
    arrays_.clear();
    handle.Check(SQLPrepare(handle.raw, Chars(command_.for_rows ? command_.for_rows(times) : command_.sql), SQL_NTS));
    arrays_.resize(times * cells_.size());
  }

  void Bind(const Handle& handle, std::size_t index) {
    const std::size_t parameter = index % cells_.size();
    const Type& type = command_.parameters[parameter].type;
    Array& array = arrays_[index];
    if (stored_) {
      array.FillStored(cells_[parameter][index / cells_.size()]);
    } else if (command_.takes_lists) {
      array.FillList(type, cells_[parameter]);
    } else {
      array.Fill(type.kind == Kind::kBytes ? SQL_C_BINARY : SQL_C_CHAR, cells_[parameter]);
    }
    const SQLSMALLINT sql_type = is_known_ ? array.SqlType() : ConvertedTo(type).value_or(array.SqlType());
    const auto digits = static_cast<SQLSMALLINT>(sql_type == SQL_TYPE_TIMESTAMP ? type.scale : 0);
    handle.Check(SQLBindParameter(handle.raw, static_cast<SQLUSMALLINT>(index + 1), SQL_PARAM_INPUT, array.c_type,
                                  sql_type, array.width, digits, array.values.data(), static_cast<SQLLEN>(array.width),
                                  array.lengths.data()));
  }

  void Execute(const Handle& handle) {
    Prepare(handle, stored_ ? cells_[0].size() : 1);
    for (std::size_t i = 0; i < arrays_.size(); ++i) Bind(handle, i);
    for (std::vector<Cell>& column : cells_) column.clear();
    statuses_.assign(arrays_[0].lengths.size(), SQL_PARAM_SUCCESS);
    if (!stored_) {
      handle.Check(SQLSetStmtAttr(handle.raw, SQL_ATTR_PARAMSET_SIZE, Attribute(statuses_.size()), 0));
      handle.Check(SQLSetStmtAttr(handle.raw, SQL_ATTR_PARAM_STATUS_PTR, statuses_.data(), 0));
    }
    const SQLRETURN result = SQLExecute(handle.raw);
    if (!handle.Check(result)) return;
    // An array of which some rows failed is a success with a warning. Against MySQL, MariaDB's driver says of such a
    // row only that it has nothing to tell.
    const auto has = [&](SQLUSMALLINT status) { return Contains(statuses_, status); };
    if (has(SQL_PARAM_ERROR) || (result != SQL_SUCCESS && (has(SQL_PARAM_DIAG_UNAVAILABLE) || has(SQL_PARAM_UNUSED))))
      handle.Check(SQL_ERROR);
    do {
      SQLLEN count = 0;
      handle.Check(SQLRowCount(handle.raw, &count));
      affected += static_cast<std::uint64_t>(std::max<SQLLEN>(count, 0));
    } while (!stored_ && handle.Check(SQLMoreResults(handle.raw)));
  }

  Command command_;
  bool stored_;  // SQLite's values each have their own type, so each is bound alone.
  bool is_known_;
  std::vector<Array> arrays_;             // One for each marker of the prepared statement.
  std::vector<std::vector<Cell>> cells_;  // For each parameter, of the rows that wait.
  std::vector<Cell> row_;
  std::vector<SQLUSMALLINT> statuses_;
};

Writer::Writer(Connection& connection, Command command)
    : binder_(std::make_shared<Binder>(std::move(command), connection.quirks())), statement_(connection) {}

std::uint64_t Writer::Write(const RowBatch& rows) {
  binder_->rows.Clear();
  binder_->rows.Append(rows);
  statement_.Call([binder = binder_](const Handle& handle) { binder->Run(handle); });
  return binder_->affected;
}

std::uint64_t WriteRows(Connection& connection, const Command& command, RowReader& rows,
                        const std::function<void(Row, const Error&)>& on_refused) {
  Writer writer(connection, command);
  std::uint64_t affected = 0;
  std::uint64_t before = 0;
  for (RowBatch batch, one; rows.Next(batch); before += batch.size()) {
    if (!connection.Try([&] { affected += writer.Write(batch); })) continue;
    // Drivers do not agree on how to tell which row of an array failed.
    std::uint64_t position = before;
    for (const Row row : batch) {
      one.Clear();
      one.Add(row);
      auto refusal = connection.Try([&] { affected += writer.Write(one); });
      ++position;
      if (!refusal) continue;
      if (!on_refused || refusal->kind() == ErrorKind::kDuplicate) throw Error(refusal->AtRow(position - 1));
      on_refused(row, *refusal);
    }
  }
  return affected;
}

}  // namespace dbsync::drivers::odbc
