#include <fmt/format.h>

#include <array>

#include "core/strings.h"
#include "transfer/drivers/odbc/product.h"
#include "transfer/drivers/postgres/catalog.h"
#include "transfer/drivers/postgres/catalog_sql.h"
#include "transfer/drivers/postgres/dialect.h"
#include "transfer/drivers/postgres/side_effects.h"
#include "transfer/drivers/postgres/snapshot.h"

namespace dbsync::drivers::odbc {
namespace {

/// It is older than its locks, so `Check` must find what happened while they were waited for.
class PostgresSnapshot final : public PlainSnapshot {
 public:
  PostgresSnapshot(const Product::Context& context, const TextQuery& query)
      : PlainSnapshot(context.connection), query_(query) {
    if (context.access.is_dest) return;
    const TextRow before = query(postgres::OpenTransactions::Query()).at(0);
    context.connection.Rollback();
    open_ = {query, before, query(postgres::OpenTransactions::Query()).at(0)};
  }

  void Check() override { postgres::CheckRelations(query_); }
  OpenWriters* open_writers() override { return &open_; }

 private:
  const TextQuery& query_;
  postgres::OpenTransactions open_;
};

class CountedWrites final : public WriteWatch {
 public:
  explicit CountedWrites(const TextQuery& query) : query_(query), audit_(query(postgres::WriteAudit::Query())) {}

  void Note(const Change& change, std::uint64_t /*affected*/) override { audit_.Expect(change); }

  SideEffects FindSideEffects() override {
    query_("set constraints all immediate");
    return audit_.Compare(query_(postgres::WriteAudit::Query()));
  }

 private:
  const TextQuery& query_;
  postgres::WriteAudit audit_;
};

class Postgres final : public Product {
 public:
  explicit Postgres(const Context& context) : context_(context), connection_(context.connection) {}

  void Amend(Listing& listing) override {
    std::set<TableName> partitions;
    for (const TextRow& row : connection_.Run(
             "select nspname, relname from pg_class join pg_namespace n on n.oid = relnamespace where relispartition"))
      partitions.insert({row[0], row[1]});
    for (Listing::Entry& entry : listing.tables) entry.ordinary = entry.ordinary && !partitions.contains(entry.name);
  }

  void Amend(std::vector<Table>& tables) override {
    namespace sql = postgres::catalog_sql;
    std::vector<TableName> names;
    std::vector<Table> native;
    for (Table& table : tables) {
      names.push_back(table.name);
      native.push_back({.name = table.name});
      for (Column& column : table.columns)
        FindLargeObjects(context_.dialect.Name(table.name), column.type.name, column);
    }
    postgres::TablesByOid by_oid;
    std::vector<std::string> families;
    for (const TextRow& row : connection_.Run(fmt::format(sql::kTables, postgres::NameRows(names)))) {
      by_oid[row[1]] = &native.at(static_cast<std::size_t>(row.Number(0) - 1));
      families.push_back(row[6]);
    }
    const auto [relatives, constraints] = postgres::RelationQueries(by_oid, families);
    postgres::AddRelations(by_oid, query_(relatives), query_(constraints));
    for (std::size_t i = 0; i < tables.size(); ++i) CopyRelations(native[i], tables[i]);
  }

  void Amend(const std::string& query, std::vector<Column>& columns) override {
    if (context_.access.is_dest) return;
    // The driver calls every array text.
    std::vector<std::string> names;
    while (names.size() < columns.size()) names.push_back(fmt::format("c{}", names.size()));
    const TextRow types =
        connection_
            .Run(fmt::format("select {} from (select) x left join {} t({}) on false",
                             Join(names, ", ", [](const std::string& name) { return "pg_typeof(" + name + ")::text"; }),
                             AllOf({query}), Join(names, ", ")))
            .at(0);
    for (std::size_t i = 0; i < columns.size(); ++i) FindLargeObjects(AllOf({query}), types[i], columns[i]);
  }

  void Lock(const LockRequest& request) override { LockEach(context_, request.tables); }

  std::unique_ptr<Snapshot> BeginSnapshot(const std::vector<std::string>& /*queries*/) override {
    return std::make_unique<PostgresSnapshot>(context_, query_);
  }

  std::string Identify(const std::vector<TableName>& tables) override {
    return postgres::IdentifyTables(query_, tables);
  }

  std::unique_ptr<WriteWatch> WatchWrites() override { return std::make_unique<CountedWrites>(query_); }

 private:
  /// `from` is a table or a query.
  void FindLargeObjects(const std::string& from, const std::string& type, Column& column) {
    if (context_.access.is_dest || !Contains(std::array{"oid", "oid[]", "lo", "lo[]"}, type)) return;
    const std::string name = context_.dialect.Quote(column.name);
    const TextRows found = connection_.Run(fmt::format(
        "select 1 from (select {}({}) from {} t) x(id) join pg_largeobject_metadata m on m.oid = id limit 1",
        type.ends_with("[]") ? "unnest" : "", name, from));
    if (!found.empty()) column.obstacle = postgres::LargeObjectsIn(name);
  }

  Context context_;
  Connection& connection_;
  TextQuery query_ = std::bind_front(&Connection::Run, &connection_);
};

}  // namespace

std::unique_ptr<Product> PostgresProduct(const Product::Context& context) {
  return std::make_unique<Postgres>(context);
}

}  // namespace dbsync::drivers::odbc
