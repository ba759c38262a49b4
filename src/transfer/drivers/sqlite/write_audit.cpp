#include "transfer/drivers/sqlite/write_audit.h"

#include <sqlite3.h>

#include "core/strings.h"

namespace dbsync::sqlite {

WriteAudit::WriteAudit(Connection& connection)
    : connection_(connection), changes_(sqlite3_total_changes64(connection.handle())) {
  const auto listen = [](void* self, int action, const char* table, const char*, const char*, const char* trigger) {
    if (action == SQLITE_INSERT || action == SQLITE_UPDATE || action == SQLITE_DELETE)
      static_cast<WriteAudit*>(self)->named_[table] |= trigger != nullptr;
    return SQLITE_OK;
  };
  sqlite3_set_authorizer(connection.handle(), listen, this);
}

WriteAudit::~WriteAudit() { sqlite3_set_authorizer(connection_.handle(), nullptr, nullptr); }

void WriteAudit::Expect(const Change& change) {
  const Table& table = change.scope->table;
  const std::int64_t before = std::exchange(changes_, sqlite3_total_changes64(connection_.handle()));
  // A cascade names no trigger, and may lead back to the table.
  const bool may_return = std::ranges::any_of(table.foreign_keys, [](const ForeignKey& key) { return key.Acts(); });
  for (const auto& [name, by_trigger] : std::exchange(named_, {})) {
    const bool is_exact = changes_ - before == static_cast<std::int64_t>(change.count);
    if (!is_exact && (name != table.name.name || by_trigger || may_return)) effects_.tables.insert({"", name});
  }
}

}  // namespace dbsync::sqlite
