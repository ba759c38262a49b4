#include "transfer/memory/database.h"

#include <fmt/format.h>

#include <deque>

#include "core/digest.h"
#include "core/strings.h"
#include "transfer/memory/changes.h"
#include "transfer/memory/query.h"
#include "transfer/model/text.h"
#include "transfer/ports/queries.h"

namespace dbsync::drivers::memory {
namespace {

std::map<std::string, Server*> servers;

bool Encode(const Value& value, const Type& type, Buffer& out) {
  AppendTextAs(value, type, out);
  return true;
}

class MemoryDialect final : public Dialect, SqlKeyHasher {
 public:
  MemoryDialect() : Dialect({.family = "memory", .codec = {ParseTextAs, Encode}, .locks_rows = false}) {}

  const SqlKeyHasher* key_hasher() const override { return this; }

  std::string Literal(const Value& value, const Type& /*type*/) const override {
    return value.kind == Kind::kInteger ? std::to_string(value.integer) : Enclose(value.bytes, '\'');
  }

  void MapTypes(Table& table) const override {
    for (Column& column : table.columns) column.type = TypeOf(column.type.kind);
  }

  std::int64_t SlotOf(std::int64_t number, const StoredTable& table, std::size_t row) const {
    const std::lock_guard lock(mutex_);
    const auto& [scope, hashing] = hashings_.at(static_cast<std::size_t>(number));
    RowBatch cells;
    cells.BeginRow();
    for (const Column& column : scope.columns)
      cells.AddCell(table.rows[row][*FindColumn(table.definition.columns, column.name)]);
    return KeyHasher(hashing).Of(cells.EndRow(), scope, traits().codec);
  }

 private:
  std::optional<TextHash> OwnTextHash() const override { return std::nullopt; }

  std::optional<std::string> Slot(const Scope& scope, const KeyHashing& hashing) const override {
    const std::lock_guard lock(mutex_);
    hashings_.emplace_back(scope, hashing);
    return fmt::format("slot({})", hashings_.size() - 1);
  }

  mutable std::mutex mutex_;
  mutable std::deque<std::pair<Scope, KeyHashing>> hashings_;  // Guarded by mutex_.
};

/// A session's link to its server. Inside a transaction it works on a copy of the tables.
struct Link {
  Server& server;
  std::optional<Tables> own;

  template <typename Work>
  auto Use(const Work& work) {
    const std::lock_guard lock(server.mutex);
    return work(own ? *own : server.tables);
  }

  void Begin() {
    own = Use([](const Tables& tables) { return tables; });
  }
};

class Copy final : public Snapshot {
 public:
  explicit Copy(Link& link) : link_(link) { link.Begin(); }

  bool Covers(const std::string& /*query*/) override { return true; }
  void Check() override {}
  bool BlocksWriter() override { return false; }
  OpenWriters* open_writers() override { return nullptr; }
  void End() override { link_.own.reset(); }

  /// Nobody writes while a test's run reads.
  std::vector<std::unique_ptr<Snapshot>> ShareWith(const std::vector<Session*>& others) override {
    std::vector<std::unique_ptr<Snapshot>> shared;
    for (Session* other : others) shared.push_back(other->BeginSnapshot({}, {}));
    return shared;
  }

 private:
  Link& link_;
};

class Transaction final : public ChangeWriter {
 public:
  Transaction(Link& link, const Database& database) : link_(link), database_(database) { link.Begin(); }

  void AddColumn(const TableName& name, const Column& column) override {
    StoredTable& table = link_.own->at(name.name);
    table.definition.columns.push_back(column);
    for (auto& row : table.rows) row.emplace_back();
  }

  void Apply(std::span<const Change> changes, bool /*circular*/) override {
    constexpr std::array kVerbs = {"insert", "update", "delete"};
    for (const Change& change : changes) {
      const std::string& name = change.scope->table.name.name;
      link_.server.writes.push_back(
          fmt::format("{} {} {}", kVerbs.at(static_cast<std::size_t>(change.action)), change.count, name));
      ApplyChange(change, link_.own->at(name));
      if (!link_.server.trigger) continue;
      const Tables before = *link_.own;
      link_.server.trigger(*link_.own);
      for (const auto& [other, table] : before) {
        if (table.rows != link_.own->at(other).rows) effects_.tables.insert({"", other});
      }
    }
    CheckForeignKeys(*link_.own);
  }

  void CompleteColumns(const Additions& /*additions*/, const Notify& /*notify*/) override {}
  void AdvanceCounter(const Table& /*table*/, const Column& /*column*/, std::int64_t /*last*/,
                      const Notify& /*notify*/) override {}
  SideEffects FindSideEffects() override { return effects_; }
  void Rollback() override { link_.own.reset(); }

  TransactionIds Commit(const std::vector<const Table*>& created, const Notify& /*notify*/) override {
    for (const Table* table : created)
      (*link_.own)[table->name.name] = link_.own->extract(database_.WorkName(table->name).name).mapped();
    link_.server.tables = *std::exchange(link_.own, std::nullopt);
    return {};
  }

 private:
  Link& link_;
  const Database& database_;
  SideEffects effects_{.counts_cascades = true};
};

class OneBatch final : public RowReader {
 public:
  explicit OneBatch(RowBatch rows) : rows_(std::move(rows)) {}

  bool Next(RowBatch& batch) override { return !(batch = std::exchange(rows_, {})).empty(); }

 private:
  RowBatch rows_;
};

class MemorySession final : public Session, Catalog, BulkLoader {
 public:
  MemorySession(Server& server, const Database& database, const MemoryDialect& dialect)
      : link_{server}, database_(database), slot_of_(std::bind_front(&MemoryDialect::SlotOf, &dialect)) {}

  Catalog& catalog() override { return *this; }
  BulkLoader& loader() override { return *this; }
  Cuts Cut(const Scope& /*scope*/, const std::vector<double>& /*shares*/) override { return {}; }
  void Lock(const LockRequest& /*request*/) override {}

  std::unique_ptr<RowReader> Read(const std::string& sql, const std::vector<Column>& /*columns*/) override {
    return link_.Use([&](const Tables& tables) {
      RowBatch rows = RunQuery(sql, tables, slot_of_);
      link_.server.rows_read += rows.size();
      return std::make_unique<OneBatch>(std::move(rows));
    });
  }

  std::unique_ptr<Snapshot> BeginSnapshot(const std::vector<TableName>& /*tables*/,
                                          const std::vector<std::string>& /*queries*/) override {
    return std::make_unique<Copy>(link_);
  }

  std::unique_ptr<ChangeWriter> BeginWrite(const WriteRequest& /*request*/) override {
    return std::make_unique<Transaction>(link_, database_);
  }

  /// All of the scope's rows, which do not count as read, since they stay in the server.
  RowBatch Peek(const Scope& scope) {
    return link_.Use([&](const Tables& tables) {
      return RunQuery(database_.dialect().Select(scope, scope.columns, ""), tables, slot_of_);
    });
  }

 private:
  Listing List(const std::vector<std::string>& /*schemas*/) override {
    Listing listing{.identity = link_.server.name, .path = {""}};
    for (const auto& entry : link_.server.tables) listing.tables.push_back({{"", entry.first}});
    return listing;
  }

  std::vector<Table> DescribeTables(const std::vector<TableName>& names) override {
    return link_.Use([&](const Tables& tables) {
      std::vector<Table> found;
      for (const TableName& name : names) {
        const StoredTable stored = tables.contains(name.name) ? tables.at(name.name) : StoredTable();
        Table& table = found.emplace_back(stored.definition);
        table.name = name;
        table.rows = std::ssize(stored.rows);
        table.bytes = 100 * table.rows;
      }
      return found;
    });
  }

  std::vector<Column> DescribeQuery(const std::string& /*sql*/) override { return {}; }
  Column DescribeType(const TypeRequest& request) override {
    return {.type = TypeOf(request.name == "integer" ? Kind::kInteger : Kind::kText)};
  }
  std::optional<Obstacle> WhyTriggersMustFire(const Table& /*table*/) override { return Obstacle{"it has only one"}; }
  std::string Identify(const std::vector<TableName>& /*tables*/) override { return {}; }
  std::vector<std::string> MissingGrants(const std::vector<TableUse>& /*uses*/) override { return {}; }

  void Create(const Table& table, bool /*shared*/, const Notify& /*notify*/) override {
    link_.Use([&](Tables& tables) { tables[database_.WorkName(table.name).name] = {table}; });
  }

  TransactionIds Load(const Scope& work, RowReader& rows, const std::function<void()>& before_commit) override {
    for (RowBatch batch; rows.Next(batch);) {
      const Change insert{Change::Action::kInsert, &work, batch.size(),
                          [&] { return std::make_unique<OneBatch>(std::move(batch)); }};
      link_.Use([&](Tables& tables) { ApplyChange(insert, tables.at(work.table.name.name)); });
    }
    before_commit();
    return {};
  }

  void Complete(const Table& /*table*/, const Notify& /*notify*/) override {}
  void AwaitWriters(const TableName& /*work*/) override {}
  void Discard(const TableName& work) override {
    link_.Use([&](Tables& tables) { tables.erase(work.name); });
  }

  Link link_;
  const Database& database_;
  SlotOf slot_of_;
};

class HashingDetector final : public ChangeDetector {
 public:
  HashingDetector(const Scope& scope, const KeyHashing& hashing) : scope_(scope), hashing_(hashing) {}

  Traits traits() const override { return {"hashes of the rows", 1e9}; }
  std::uint64_t Hash(Row row) const override { return FastHash(row.bytes()); }

  BucketSet Changed(SessionPool& pool, const std::string& /*part*/, const BucketChecksums& checksums,
                    const std::string& /*then*/, const std::string& /*now*/) const override {
    BucketChecksums found(checksums.size(), true);
    for (const Row row : dynamic_cast<MemorySession&>(*pool.Take()).Peek(scope_))
      found.Add(KeyHasher(hashing_).Of(row, scope_, pool.dialect().traits().codec), 1, Hash(row));
    BucketSet changed(checksums.size());
    checksums.MarkDifferences(found, changed);
    return changed;
  }

 private:
  const Scope& scope_;
  const KeyHashing& hashing_;
};

class MemoryDatabase final : public Database {
 public:
  explicit MemoryDatabase(Server& server) : server_(server) {}

  const Dialect& dialect() const override { return dialect_; }
  Traits traits() const override { return {}; }
  LoadStyle StyleOfLoad(std::size_t /*threads*/) const override { return {}; }

  std::unique_ptr<Session> Connect(const std::stop_token& /*stop*/) override {
    return std::make_unique<MemorySession>(server_, *this, dialect_);
  }

  std::unique_ptr<ChangeDetector> DetectChanges(const Scope& scope, const KeyHashing& hashing,
                                                std::string& /*why_not*/) const override {
    return std::make_unique<HashingDetector>(scope, hashing);
  }

 private:
  Server& server_;
  MemoryDialect dialect_;
};

}  // namespace

Server::Server(std::string server_name) : name(std::move(server_name)) { servers[name] = this; }

Server::~Server() { servers.erase(name); }

Type TypeOf(Kind kind) {
  return {.kind = kind, .family = "memory", .name = kind == Kind::kInteger ? "integer" : "text"};
}

std::unique_ptr<Database> Open(const Endpoint& endpoint, const Access& /*access*/) {
  return std::make_unique<MemoryDatabase>(*servers.at(endpoint.database));
}

}  // namespace dbsync::drivers::memory
