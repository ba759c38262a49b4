#include "transfer/drivers/mysql/loader.h"

#include <fmt/format.h>
#include <mysqld_error.h>

#include "core/strings.h"
#include "transfer/drivers/common/definition.h"
#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/mysql/extras.h"
#include "transfer/drivers/mysql/legacy_text.h"
#include "transfer/model/failures.h"
#include "transfer/model/text.h"

namespace dbsync::drivers::mysql {
namespace {

/// MySQL takes a default for a large object only as an expression.
std::optional<std::string> DefaultOf(const Dialect& dialect, const Column& column) {
  auto sql = PortableDefault(dialect, column, fmt::format("current_timestamp({})", column.type.scale));
  if (!sql || !IsLargeObject(column.type)) return sql;
  // It prints such an expression back with broken escapes, after which the table takes no inserts.
  const auto& literal = column.default_value->literal;
  return literal && HasSubstring(*sql, "\\") ? "(convert(unhex('" + Hex(*literal) + "') using utf8mb4))"
                                             : "(" + *sql + ")";
}

bool CountsUp(const Table& table, const Column& column) {
  const Index* key = table.PrimaryKey();
  return column.identity && key != nullptr && key->parts.front().column == column.name &&
         HasSubstring(column.type.name, "int");
}

std::string CountingClause(const Table& table, const Column& column) {
  return CountsUp(table, column) ? " auto_increment" : "";
}

/// The clauses of a column that the table can do without.
std::string OptionalClauses(const Dialect& dialect, const Table& table, const Column& column) {
  const auto value = column.default_value ? DefaultOf(dialect, column) : std::nullopt;
  return (value ? " default " + *value : "") + (IsInvisible(table, column) ? " invisible" : "");
}

std::string CreateTable(const std::string& name, const std::string& columns, const std::string& key) {
  return fmt::format("create table {} ({}{}) engine = InnoDB row_format = dynamic default charset = utf8mb4", name,
                     columns, key);
}

/// InnoDB stores a string apart from its row only if it may have 256 bytes.
Column Lengthened(Column column) {
  const std::int64_t length =
      HasSubstring(column.type.name, " character set ") || column.type.kind == Kind::kBytes ? 256 : 64;
  if (column.type.name.starts_with("var") && std::max(column.type.max_chars, column.type.max_bytes) < length) {
    const std::size_t start = column.type.name.find('(') + 1;
    column.type.name.replace(start, column.type.name.find(')') - start, std::to_string(length));
  }
  return column;
}

/// MySQL has no unique key on a large object, but it has one on its hash.
std::string IndexParts(const Dialect& dialect, const Table& table, const Index& index, Flavour flavour) {
  return Join(index.parts, ", ", [&](const Index::Part& part) {
    const bool hashed =
        flavour == Flavour::kMysql && index.unique && part.prefix == 0 && IsLargeObject(table.Find(part.column)->type);
    return hashed ? "(unhex(sha2(" + dialect.Quote(part.column) + ", 256)))" : dialect.IndexParts({.parts = {part}});
  });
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

std::string Loader::Definition(const Column& column) {
  std::string text = dialect_.Quote(column.name) + " " + column.type.name;
  if (column.type.kind == Kind::kText) {
    const bool mariadb = connection_.flavour() == Flavour::kMariaDb;
    // The source's own collation, where it is known here, keeps the meaning of a `where` and of foreign keys.
    std::string collation = column.collation;
    if (collation.empty() && column.type.wire == kLegacy)
      collation = CharsetOf(column.type) + (mariadb ? "_nopad_bin" : "_bin");
    if (collation.empty() ||
        connection_.TryRun(fmt::format("do convert('' using {}) collate {}", collation.substr(0, collation.find('_')),
                                       dialect_.Quote(collation)))) {
      text = text.substr(0, text.rfind(" character set "));
      collation = mariadb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
    }
    text += " collate " + collation;
  }
  return text + (column.nullable ? " null" : " not null");
}

void Loader::Create(const Table& table, bool /*shared*/, const Notify& notify) {
  constexpr unsigned kMysqlRequiresPrimaryKey = 3750;
  const TableName work = database_.WorkName(table.name);
  for (const Column& column : table.columns) {
    if (column.identity && !CountsUp(table, column))
      notify(LeftOut(table, "the sequence of " + column.name,
                     "only an integer that is first in the primary key can have one"));
    if (column.default_value && !DefaultOf(dialect_, column))
      notify(LeftOut(table, "the default of " + column.name, "it is another engine's expression"));
  }
  const std::string columns = Join(table.columns, ", ", [&](const Column& column) {
    return Definition(column) + CountingClause(table, column) + OptionalClauses(dialect_, table, column);
  });
  const Index* primary = table.PrimaryKey();
  std::string key = primary == nullptr ? "" : ", primary key (" + dialect_.IndexParts(*primary) + ")";
  if (work.schema != connection_.database() &&
      connection_.Run("select 1 from information_schema.schemata where schema_name = " + QuoteText(work.schema))
          .empty())
    connection_.Run("create database if not exists " + dialect_.Quote(work.schema));
  Discard(work);
  if (!connection_.TryRun(CreateTable(dialect_.Name(work), columns, key))) return;
  if (connection_.last_error() == kMysqlRequiresPrimaryKey || connection_.last_error() == ER_REQUIRES_PRIMARY_KEY) {
    notify(table.name.name + ": added the invisible column my_row_id, since the server requires a primary key");
    key = ", my_row_id bigint unsigned not null auto_increment invisible primary key";
    if (!connection_.TryRun(CreateTable(dialect_.Name(work), columns, key))) return;
  }
  CreateInSteps(table, key, notify);
}

void Loader::CreateInSteps(const Table& table, const std::string& key, const Notify& notify) {
  const std::string work = dialect_.Name(database_.WorkName(table.name));
  std::vector<Column> columns = table.columns;
  const auto bare = [&](const Column& column) { return Definition(column) + CountingClause(table, column); };
  // Strict mode refuses a table whose widest possible row is too large for a page, even if no real row is.
  connection_.TryRun("set session innodb_strict_mode = 0");
  try {
    connection_.Run(CreateTable(work, Join(columns, ", ", bare), key));
  } catch (const Error&) {
    // MySQL lets only an administrator turn that off.
    if (connection_.last_error() != ER_TOO_BIG_ROWSIZE) throw;
    std::transform(columns.begin(), columns.end(), columns.begin(), Lengthened);
    connection_.Run(CreateTable(work, Join(columns, ", ", bare), key));
    notify(table.name.name + ": lengthened the short varchar columns, so that a row fits a page of the server");
  }
  for (const Column& column : columns) {
    const std::string clauses = OptionalClauses(dialect_, table, column);
    if (clauses.empty()) continue;
    if (const auto refusal = connection_.TryRun(fmt::format("alter table {} modify {}{}", work, bare(column), clauses)))
      notify(LeftOut(table, column.default_value ? "the default of " + column.name : Invisible(column).description,
                     *refusal));
  }
}

TransactionIds Loader::Load(const Scope& work, RowReader& rows, const std::function<void()>& before_commit) {
  // LOAD DATA holds a table's auto-increment lock to its end, which would make the loaders take turns.
  const bool counts_up =
      std::ranges::any_of(work.columns, [&](const Column& column) { return CountsUp(work.table, column); });
  std::uint64_t loaded = 0;
  try {
    for (Portions portions(rows); portions.Advance();) {
      connection_.Run("begin");  // It commits the portion before.
      loaded += inserter_.Insert(dialect_.Name(work.table.name), work.columns, portions,
                                 counts_up ? Inserter::Loading::kForLargeValues : Inserter::Loading::kAlways);
    }
  } catch (Error& error) {
    if (error.row()) error.AtRow(loaded + *error.row());
    throw;
  }
  before_commit();
  connection_.Run("commit");
  return {};
}

void Loader::AwaitWriters(const TableName& work) {
  connection_.Run("lock tables " + dialect_.Name(work) + " write");
  connection_.Run("unlock tables");
}

void Loader::AddIndexesAndExtras(const Table& table, const TableName& on, const Notify& notify) {
  std::vector<const Index*> indexes;
  for (const Index& index : table.indexes) {
    if (!index.primary) indexes.push_back(&index);
  }
  const auto add = [&](const Index* index) {
    return fmt::format(" add {}index {} ({})", index->unique ? "unique " : "",
                       index->name.empty() ? "" : dialect_.Quote(index->name),
                       IndexParts(dialect_, table, *index, connection_.flavour()));
  };
  const std::string alter = "alter table " + dialect_.Name(on);
  if (!indexes.empty() && connection_.TryRun(alter + Join(indexes, ",", add))) {
    for (const Index* index : indexes) {
      if (const auto refusal = connection_.TryRun(alter + add(index)))
        notify(LeftOut(table, DescribeIndex(*index), *refusal));
    }
  }
  AddExtras(
      dialect_, table, on, [&](const std::string& sql) { return connection_.TryRun(sql); }, notify);
}

void Loader::AddForeignKey(const Table& table, const ForeignKey& key, const ForeignKey& now, const Notify& notify) {
  const auto refusal = !now.enforced && connection_.Run(CountOrphans(dialect_, now)).at(0).Flag(0)
                           ? "some of its rows have no parent"
                           : connection_.TryRun(fmt::format("alter table {} add {}", dialect_.Name(now.child),
                                                            dialect_.ForeignKeyClause(now, dialect_.Name(now.parent))));
  if (refusal) notify(LeftOut(table, DescribeForeignKey(key), *refusal));
}

void Loader::CompleteColumns(const Additions& additions, const Notify& notify) {
  const Table& table = additions.table;
  connection_.Run(fmt::format("set lock_wait_timeout = {}, foreign_key_checks = 0", kBriefWait.count()));
  for (Column column : additions.columns) {
    const auto modify = [&] {
      const std::string sql = fmt::format("alter table {} modify {}{}", dialect_.Name(table.name), Definition(column),
                                          OptionalClauses(dialect_, table, column));
      return TryExecute([&] { InBriefWaits([&] { return connection_.TryRun(sql); }); });
    };
    auto refusal = modify();
    if (refusal && !std::exchange(column.nullable, true)) {
      notify(LeftOut(table, "the NOT NULL of " + column.name, *refusal));
      refusal = column.default_value ? modify() : std::nullopt;
    }
    if (refusal) notify(LeftOut(table, "the default of " + column.name, *refusal));
  }
  AddIndexesAndExtras(table, table.name, notify);
  for (ForeignKey key : table.foreign_keys) {
    key.enforced = false;  // The table may have rows that are not the source's.
    AddForeignKey(table, key, key, notify);
  }
}

void Loader::Complete(const Table& table, const Notify& notify) {
  const TableName work = database_.WorkName(table.name);
  AddIndexesAndExtras(table, work, notify);
  for (const Column& column : table.columns) {
    if (CountsUp(table, column) && column.counter > 0 && column.counter < column.type.max)
      connection_.Run(fmt::format("alter table {} auto_increment = {}", dialect_.Name(work), *column.counter + 1));
  }
  connection_.TryRun("analyze table " + dialect_.Name(work));
}

void Loader::Discard(const TableName& work) {
  connection_.Run("set foreign_key_checks = 0");
  connection_.Run("drop table if exists " + dialect_.Name(work));
  connection_.Run("set foreign_key_checks = 1");
}

void Loader::Publish(const std::vector<const Table*>& created, const Notify& notify) {
  connection_.Run("set foreign_key_checks = 0");  // With checks on, adding a key copies the table.
  for (const Table* table : created) {
    for (const ForeignKey& key : table->foreign_keys) {
      const bool is_new = std::ranges::any_of(created, [&](const Table* other) { return other->name == key.parent; });
      ForeignKey now = key;
      now.child = database_.WorkName(table->name);
      if (is_new) now.parent = database_.WorkName(key.parent);
      AddForeignKey(*table, key, now, notify);
    }
  }
  connection_.Run("rename table " + Join(created, ", ", [&](const Table* table) {
                    return dialect_.Name(database_.WorkName(table->name)) + " to " + dialect_.Name(table->name);
                  }));
}

std::string CountOrphans(const Dialect& dialect, const ForeignKey& key) {
  std::vector<std::string> present;
  std::vector<std::string> matches;
  for (std::size_t i = 0; i < key.columns.size(); ++i) {
    present.push_back(fmt::format("c.{} is not null", dialect.Quote(key.columns[i])));
    matches.push_back(fmt::format("p.{} = c.{}", dialect.Quote(key.parent_columns[i]), dialect.Quote(key.columns[i])));
  }
  return fmt::format("select count(*) from {} c where {} and not exists (select 1 from {} p where {})",
                     dialect.Name(key.child), Join(present, " and "), dialect.Name(key.parent), Join(matches, " and "));
}

}  // namespace dbsync::drivers::mysql
