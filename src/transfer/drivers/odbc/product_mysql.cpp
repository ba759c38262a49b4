#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/drivers/mysql/catalog.h"
#include "transfer/drivers/mysql/legacy_text.h"
#include "transfer/drivers/mysql/side_effects.h"
#include "transfer/drivers/mysql/snapshot.h"
#include "transfer/drivers/odbc/product.h"
#include "transfer/model/failures.h"

namespace dbsync::drivers::odbc {
namespace {

class MysqlSnapshot final : public PlainSnapshot {
 public:
  MysqlSnapshot(const Product::Context& context, const TextQuery& query, mysql::CatalogReader& catalog)
      : PlainSnapshot(context.connection),
        catalog_(catalog),
        writers_(query, context.dialect, catalog.grants(), [&context] {
          const auto spare = std::make_shared<Connection>(context.endpoint, false, context.access.stop);
          spare->SetUp(context.endpoint.init_sql);
          return std::bind_front(&Connection::Run, spare);
        }) {}

  bool Covers(const std::string& query) override { return catalog_.IsTransactional(query); }
  OpenWriters* open_writers() override { return &writers_; }

 private:
  mysql::CatalogReader& catalog_;
  mysql::RunningStatements writers_;
};

class TriggerWatch final : public WriteWatch {
 public:
  explicit TriggerWatch(mysql::CatalogReader& catalog) : catalog_(catalog) {}

  void Note(const Change& change, std::uint64_t /*affected*/) override {
    const Scope& scope = *change.scope;
    written_.insert(scope.table.name);
    const auto is_reached = [&](const Index& index) {
      return change.action == Change::Action::kDelete ||
             std::ranges::any_of(scope.table.WithInputs(index.Columns()), [&](const std::string& name) {
               return scope.Position(name).value_or(0) >= scope.key_size;
             });
    };
    if (change.action != Change::Action::kInsert && std::ranges::any_of(scope.table.indexes, is_reached))
      referable_.insert(scope.table.name);
  }

  SideEffects FindSideEffects() override {
    SideEffects effects = mysql::FollowTriggers(catalog_, {written_.begin(), written_.end()});
    if (catalog_.grants().SeesAllForeignKeys()) return effects;
    for (const TableName& table : referable_)
      effects.unseen_cascades[table] = catalog_.grants().Statement("PROCESS", {});
    effects.anywhere = effects.anywhere || !referable_.empty();
    return effects;
  }

 private:
  mysql::CatalogReader& catalog_;
  std::set<TableName> written_;
  std::set<TableName> referable_;  ///< Those in which a write has reached values that a foreign key could refer to.
};

class Mysql final : public Product {
 public:
  explicit Mysql(const Context& context) : context_(context), catalog_(query_, context.access.is_dest) {}

  void Amend(Listing& listing) override { listing.incomplete = List().incomplete; }

  void Amend(std::vector<Table>& tables) override {
    List();
    std::vector<TableName> names;
    for (const Table& table : tables) names.push_back(table.name);
    const std::vector<Table> native = catalog_.Describe(names);
    for (std::size_t i = 0; i < tables.size(); ++i) {
      CopyRelations(native[i], tables[i]);
      tables[i].transactional = native[i].transactional;
      tables[i].all_versions = native[i].all_versions;
      std::erase_if(tables[i].indexes, std::mem_fn(&Index::partial));
      std::copy_if(native[i].indexes.begin(), native[i].indexes.end(), std::back_inserter(tables[i].indexes),
                   std::mem_fn(&Index::partial));
      for (Column& column : tables[i].columns) {
        const Column* same = native[i].Find(column.name);
        if (same == nullptr) continue;
        column.generated = same->generated;
        column.expression = same->expression;
        if (same->type.wire == mysql::kLegacy)
          FindUnmappedBytes(context_.dialect.Name(tables[i].name), same->type, column);
      }
    }
  }

  void Amend(const std::string& query, std::vector<Column>& columns) override {
    if (context_.access.is_dest ||
        std::ranges::none_of(columns, [](const Column& column) { return column.type.kind == Kind::kText; }))
      return;
    const std::string list = Join(columns, ", ", [&](const Column& column) {
      return "charset(max(" + (column.type.kind == Kind::kText ? context_.dialect.Quote(column.name) : "null") + "))";
    });
    const TextRow charsets =
        context_.connection.Run(fmt::format("select {} from {} t where 0", list, AllOf({query}))).at(0);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (mysql::IsLegacyCharset(charsets[i]))
        FindUnmappedBytes(AllOf({query}), {.name = "text character set " + charsets[i]}, columns[i]);
    }
  }

  void Lock(const LockRequest& request) override { LockEach(context_, request.tables); }

  // The first read of a row takes the snapshot. A table that was swapped in after that would look empty.
  std::unique_ptr<Snapshot> BeginSnapshot(const std::vector<std::string>& queries) override {
    List();
    auto snapshot = std::make_unique<MysqlSnapshot>(context_, query_, catalog_);
    for (const std::string& query : queries)
      TryExecute([&] { query_("select 1 from " + AllOf({query}) + " q where 0"); });
    return snapshot;
  }

  std::string Identify(const std::vector<TableName>& tables) override {
    List();
    return mysql::IdentifyTables(query_, catalog_.grants(), Flavour(), tables);
  }

  std::unique_ptr<WriteWatch> WatchWrites() override {
    List();
    query_("set session transaction " + mysql::IsolationToWrite(query_));
    context_.connection.Commit();  // The level holds from the next transaction on.
    return std::make_unique<TriggerWatch>(catalog_);
  }

 private:
  /// The server would send a question mark for them. `from` is a table or a query.
  void FindUnmappedBytes(const std::string& from, const Type& native, Column& column) {
    const std::string name = context_.dialect.Quote(column.name);
    if (context_.access.is_dest || context_.connection
                                       .Run(fmt::format("select 1 from {} t where left({}, 1) = x'ff' limit 1", from,
                                                        mysql::LegacyTextSql(name, native)))
                                       .empty())
      return;
    column.obstacle = {
        column.name + " has bytes that its character set does not map to Unicode",
        fmt::format("Use a mysql:// URL, or copy the bytes with the transform cast({} as binary).", name)};
  }

  mysql::Flavour Flavour() const {
    return context_.dialect.quirks().product == "MariaDB" ? mysql::Flavour::kMariaDb : mysql::Flavour::kMysql;
  }

  /// The catalog needs this first.
  const Listing& List() {
    if (!listing_) listing_ = catalog_.List(Flavour(), false, {});
    return *listing_;
  }

  Context context_;
  TextQuery query_ = std::bind_front(&Connection::Run, &context_.connection);
  mysql::CatalogReader catalog_;
  std::optional<Listing> listing_;
};

}  // namespace

std::unique_ptr<Product> MysqlProduct(const Product::Context& context) { return std::make_unique<Mysql>(context); }

}  // namespace dbsync::drivers::odbc
