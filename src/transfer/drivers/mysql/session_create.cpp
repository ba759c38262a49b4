#include <fmt/format.h>

#include "transfer/drivers/brief_waits.h"
#include "transfer/drivers/definition.h"
#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/mysql/session.h"
#include "transfer/support/strings.h"
#include "transfer/values/text.h"

namespace dbsync::mysql {
namespace {

/// MySQL takes a default for a large object only as an expression.
std::optional<std::string> DefaultOf(const Dialect& dialect, const Column& column) {
  auto sql = PortableDefault(dialect, column, fmt::format("current_timestamp({})", column.type.scale));
  if (!sql || !IsLargeObject(column.type)) return sql;
  // It prints such an expression back with broken escapes, after which the table takes no inserts.
  const auto& literal = column.default_value->literal;
  return literal && Mentions(*sql, "\\") ? "(convert(unhex('" + Hex(*literal) + "') using utf8mb4))" : "(" + *sql + ")";
}

bool CountsUp(const Table& table, const Column& column) {
  const Index* key = table.PrimaryKey();
  return column.identity && key != nullptr && key->parts.front().column == column.name &&
         Mentions(column.type.name, "int");
}

/// Gives a stream a portion at a time. A portion may be twice the usual size, so that a slice of that size fits in one.
class Portions final : public RowReader {
 public:
  explicit Portions(RowReader& rows) : rows_(rows) {}

  /// Starts the next portion; false after the last.
  bool Advance() {
    bytes_ = 0;
    return more_;
  }

  bool Next(RowBatch& batch) override {
    if (!more_ || bytes_ >= 2 * kPortionBytes) return false;
    more_ = rows_.Next(batch);
    bytes_ += std::ssize(batch.bytes());
    return more_;
  }

 private:
  RowReader& rows_;
  std::int64_t bytes_ = 0;
  bool more_ = true;
};

}  // namespace

std::string MysqlSession::BytewiseCollation() const {
  return connection_.flavour() == Flavour::kMariaDb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
}

std::string MysqlSession::Definition(const Column& column) {
  std::string text = dialect_.Quote(column.name) + " " + column.type.name;
  if (column.type.kind == Kind::kText) {
    // The source's own collation, where it is known here, keeps the meaning of a `where` and of foreign keys.
    const bool known = !column.collation.empty() &&
                       !connection_.Attempt(fmt::format("do convert('' using {}) collate {}",
                                                        column.collation.substr(0, column.collation.find('_')),
                                                        dialect_.Quote(column.collation)));
    if (!known) text = text.substr(0, text.rfind(" character set "));
    text += " collate " + (known ? column.collation : BytewiseCollation());
  }
  return text + (column.nullable ? " null" : " not null");
}

void MysqlSession::Create(const Table& table, bool /*shared*/, const Notify& notify) {
  const TableName work = database_.WorkName(table.name);
  std::vector<std::string> bare;
  std::vector<std::string> full;
  for (const Column& column : table.columns) {
    if (column.identity && !CountsUp(table, column))
      notify(LeftOut(table, "the sequence of " + column.name, "it does not lead the primary key"));
    bare.push_back(Definition(column) + (CountsUp(table, column) ? " auto_increment" : ""));
    const auto value = column.default_value ? DefaultOf(dialect_, column) : std::nullopt;
    if (column.default_value && !value)
      notify(LeftOut(table, "the default of " + column.name, "it is another engine's expression"));
    full.push_back(bare.back() + (value ? " default " + *value : ""));
  }
  const auto create = [&](const std::vector<std::string>& columns) {
    const Index* key = table.PrimaryKey();
    return fmt::format("create table {} ({}{}) engine = InnoDB row_format = dynamic default charset = utf8mb4",
                       dialect_.Name(work), Join(columns, ", "),
                       key == nullptr ? "" : ", primary key (" + dialect_.IndexParts(*key) + ")");
  };
  Discard(work);
  if (!connection_.Attempt(create(full))) return;
  // Strict mode refuses a table whose widest possible row is too large for a page, even if no real row is.
  connection_.Attempt("set session innodb_strict_mode = 0");
  connection_.Run(create(bare));
  for (std::size_t i = 0; i < full.size(); ++i) {
    const auto objection =
        full[i] == bare[i] ? std::nullopt
                           : connection_.Attempt(fmt::format("alter table {} modify {}", dialect_.Name(work), full[i]));
    if (objection) notify(LeftOut(table, "the default of " + table.columns[i].name, *objection));
  }
}

std::string MysqlSession::Load(const Scope& scope, RowReader& rows) {
  // LOAD DATA holds a table's auto-increment lock to its end, which would make the loaders take turns.
  const bool counts_up = Any(scope.columns, [&](const Column& column) { return CountsUp(scope.table, column); });
  std::uint64_t loaded = 0;
  try {
    for (Portions portions(rows); portions.Advance();) {
      connection_.Run("begin");  // It commits the portion before.
      loaded += inserter_.Insert(dialect_.Name(scope.table.name), scope.columns, portions, counts_up);
    }
  } catch (Error& error) {
    if (error.row()) error.AtRow(loaded + *error.row());
    throw;
  }
  return {};
}

void MysqlSession::KeepLoaded() { connection_.Run("commit"); }

void MysqlSession::AwaitWriters(const TableName& work) {
  connection_.Run("lock tables " + dialect_.Name(work) + " write");
  connection_.Run("unlock tables");
}

void MysqlSession::Complete(const Table& table, const Notify& notify) {
  const TableName work = database_.WorkName(table.name);
  std::vector<const Index*> indexes;
  for (const Index& index : table.indexes) {
    if (!index.primary) indexes.push_back(&index);
  }
  const auto add = [&](const Index* index) {
    return fmt::format(" add {}index {} ({})", index->unique ? "unique " : "",
                       index->name.empty() ? "" : dialect_.Quote(index->name), dialect_.IndexParts(*index));
  };
  const std::string alter = "alter table " + dialect_.Name(work);
  if (!indexes.empty() && connection_.Attempt(alter + Join(indexes, ",", add))) {
    for (const Index* index : indexes) {
      if (const auto objection = connection_.Attempt(alter + add(index)))
        notify(LeftOut(table, DescribeIndex(*index), *objection));
    }
  }
  AddExtras(
      dialect_, table, work, [&](const std::string& sql) { return connection_.Attempt(sql); }, notify);
  connection_.Attempt("analyze table " + dialect_.Name(work));
}

void MysqlSession::Discard(const TableName& work) {
  connection_.Run("set foreign_key_checks = 0");
  connection_.Run("drop table if exists " + dialect_.Name(work));
  connection_.Run("set foreign_key_checks = 1");
}

void MysqlSession::AddColumn(const TableName& table, const Column& column) {
  const std::string sql = fmt::format("alter table {} add {}", dialect_.Name(table), Definition(column));
  connection_.Run(fmt::format("set lock_wait_timeout = {}", kBriefWait.count()));
  InBriefWaits([&] { return connection_.Attempt(sql); });
  undo_.push_back(fmt::format("alter table {} drop {}", dialect_.Name(table), dialect_.Quote(column.name)));
  connection_.Run(fmt::format("set lock_wait_timeout = {}", kLockTimeout.count()));
  BeginWrite(written_);  // The statement has committed, which is why no rows may be written before it.
}

void MysqlSession::Publish(const std::vector<const Table*>& created, const Notify& notify) {
  connection_.Run("set foreign_key_checks = 0");  // With checks on, adding a key copies the table.
  for (const Table* table : created) {
    for (const ForeignKey& key : table->foreign_keys) {
      const bool is_new = Any(created, [&](const Table* other) { return other->name == key.parent; });
      const std::string clause =
          dialect_.ForeignKeyClause(key, dialect_.Name(is_new ? database_.WorkName(key.parent) : key.parent));
      const auto objection = connection_.Attempt(
          fmt::format("alter table {} add {}", dialect_.Name(database_.WorkName(table->name)), clause));
      if (objection) notify(LeftOut(*table, DescribeForeignKey(key), *objection));
    }
  }
  connection_.Run("rename table " + Join(created, ", ", [&](const Table* table) {
                    return dialect_.Name(database_.WorkName(table->name)) + " to " + dialect_.Name(table->name);
                  }));
}

}  // namespace dbsync::mysql
