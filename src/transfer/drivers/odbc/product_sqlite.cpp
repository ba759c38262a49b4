#include "core/strings.h"
#include "transfer/drivers/odbc/product.h"
#include "transfer/drivers/sqlite/catalog.h"
#include "transfer/drivers/sqlite/snapshot.h"

namespace dbsync::drivers::odbc {
namespace {

/// A name in double quotes that is no column is taken for a string, but never one in backticks.
std::string WithBackticks(const Tokens& tokens) {
  std::string sql;
  const char* last_end = nullptr;
  for (const std::string_view token : tokens) {
    if (std::exchange(last_end, token.data() + token.size()) != token.data()) sql += ' ';
    if (token.starts_with('(')) {
      sql += "(" + Join(SplitCreateTable(token, Backslash::kPlain), ",", WithBackticks) + ")";
    } else {
      sql += token.starts_with('"') ? Enclose(NameOf(token), '`') : std::string(token);
    }
  }
  return sql;
}

std::string DefinitionOf(const TextQuery& query, const TableName& table) {
  const TextRows found =
      query("select sql from sqlite_master where type = 'table' and name = " + Enclose(table.name, '\''));
  return found.empty() ? "" : found[0][0];
}

class ChangeCount final : public WriteWatch {
 public:
  explicit ChangeCount(const TextQuery& query) : query_(query) {}

  void Note(const Change& /*change*/, std::uint64_t affected) override { expected_ += affected; }

  SideEffects FindSideEffects() override {
    if (TotalChanges() == expected_) return {.counts_cascades = true};
    return {.tables = ReachOfTriggers()};
  }

 private:
  std::uint64_t TotalChanges() { return static_cast<std::uint64_t>(query_("select total_changes()").at(0).Number(0)); }

  /// The tables that any trigger's body mentions, and those that cascades reach from there.
  std::set<TableName> ReachOfTriggers() {
    std::string bodies;
    for (const TextRow& row :
         query_("select substr(sql, instr(lower(sql), 'begin')) from sqlite_master where type = 'trigger'"))
      bodies += Lower(row[0]) + "\n";
    std::set<TableName> reached;
    for (const Listing::Entry& entry : sqlite::ListTables(query_)) {
      const std::string name = Lower(entry.name.name);
      // A quote inside a name may be doubled there.
      if (!bodies.empty() && HasSubstring(bodies, name.substr(0, name.find_first_of("'\"`"))))
        reached.insert(entry.name);
    }
    const std::vector<ForeignKey> keys = sqlite::ListForeignKeys(query_);
    for (std::size_t before = 0; std::exchange(before, reached.size()) != reached.size();) {
      for (const ForeignKey& key : keys) {
        if (reached.contains(key.parent) && key.Acts()) reached.insert(key.child);
      }
    }
    return reached;
  }

  const TextQuery& query_;
  std::uint64_t expected_ = TotalChanges();  ///< What total_changes() says if only dbsync has written.
};

class Sqlite final : public Product {
 public:
  explicit Sqlite(const Context& context) : query_(std::bind_front(&Connection::Run, &context.connection)) {}

  void Amend(Listing& listing) override { listing.tables = sqlite::ListTables(query_); }

  void Amend(std::vector<Table>& tables) override {
    const std::vector<ForeignKey> keys = sqlite::ListForeignKeys(query_);
    for (Table& table : tables) {
      if (table.columns.empty() || !table.stored) continue;
      Table native{.columns = table.columns};
      const std::string definition = DefinitionOf(query_, table.name);
      definition.starts_with("CREATE VIRTUAL") ? sqlite::AddVirtualKey(table, definition)
                                               : sqlite::AddChecksAndExpressions(native, definition);
      for (Column& column : table.columns) {
        if (column.generated) column.expression = native.Find(column.name)->expression;
      }
      for (const ForeignKey& key : keys) {
        if (key.child == table.name) table.foreign_keys.push_back(key);
        if (key.parent == table.name && enforces_keys_) table.referrers.push_back(key);
      }
    }
  }

  void Amend(const std::string& query, std::vector<Column>& /*columns*/) override {
    const std::string group = AllOf({query});
    query_("explain select 1 from " + WithBackticks({group}));
  }

  std::string Identify(const std::vector<TableName>& /*tables*/) override { return {}; }

  void Lock(const LockRequest& request) override {
    enforces_keys_ = sqlite::EnforceKeysIfNeeded(query_, request);
    query_("begin immediate");
    query_("pragma defer_foreign_keys = on");
    holds_file_ = true;
  }

  std::unique_ptr<Snapshot> BeginSnapshot(const std::vector<std::string>& /*queries*/) override {
    return std::make_unique<sqlite::FileSnapshot>(query_, holds_file_);
  }

  std::unique_ptr<WriteWatch> WatchWrites() override { return std::make_unique<ChangeCount>(query_); }

 private:
  TextQuery query_;
  bool holds_file_ = false;
  bool enforces_keys_ = false;
};

}  // namespace

std::unique_ptr<Product> SqliteProduct(const Product::Context& context) { return std::make_unique<Sqlite>(context); }

// "or abort" overrides a table's own ON CONFLICT clause, which would replace or skip rows. It also overrides the
// "or ignore" of its triggers, so other tables do without.
std::string ConflictClause(Connection& connection, const TableName& table) {
  return RefersTo(DefinitionOf(std::bind_front(&Connection::Run, &connection), table), "conflict") ? " or abort" : "";
}

}  // namespace dbsync::drivers::odbc
