#include "transfer/drivers/mysql/grants.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include "core/strings.h"
#include "transfer/drivers/mysql/statement_text.h"

namespace dbsync::drivers::mysql {
namespace {

bool Includes(const std::set<std::string>& privileges, const std::string& privilege) {
  return privileges.contains(privilege) || privileges.contains("ALL PRIVILEGES");
}

std::string OnColumn(const std::string& privilege, std::string_view column) { return privilege + " " + Lower(column); }

/// How much of the name a LIKE pattern spells out before its first wildcard, and more if it has none; nullopt if it
/// does not match.
std::optional<std::size_t> Closeness(const std::string& pattern, const std::string& name) {
  std::string glob;
  std::size_t spelled = std::string::npos;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '%' || pattern[at] == '_') {
      spelled = std::min(spelled, at);
      glob += pattern[at] == '%' ? '*' : '?';
    } else {
      if (pattern[at] == '\\' && at + 1 < pattern.size()) ++at;
      glob += {'\\', pattern[at]};
    }
  }
  return fnmatch(glob.c_str(), name.c_str(), 0) == 0 ? std::optional(spelled) : std::nullopt;
}

/// Takes such as `SELECT (a, b)` or `CREATE TEMPORARY TABLES`.
void AddPrivilege(Tokens words, std::set<std::string>& privileges) {
  if (words.empty()) return;
  if (!IsGroup(words.back())) return static_cast<void>(privileges.insert(Join(words, " ")));
  const std::vector<Tokens> columns = SplitGroup(words.back());
  words.pop_back();
  for (const Tokens& column : columns) privileges.insert(OnColumn(Join(words, " "), NameOf(column.front())));
}

/// The stored columns among those of the scope, from the `first` on.
std::vector<std::string> StoredNames(const Scope& scope, std::size_t first) {
  std::vector<std::string> names;
  for (std::size_t i = first; i < scope.columns.size(); ++i) {
    if (scope.columns[i].sql.empty()) names.push_back(scope.columns[i].name);
  }
  return names;
}

}  // namespace

std::string GrantStatement(std::string_view privileges, const TableName& on, std::string_view account) {
  const auto quote = [](std::string_view name) { return name.empty() ? "*" : Enclose(name, '`'); };
  const std::size_t at = account.rfind('@');
  return fmt::format("GRANT {} ON {}.{} TO {}@{}", privileges, quote(on.schema), quote(on.name),
                     Enclose(account.substr(0, at), '\''), Enclose(account.substr(at + 1), '\''));
}

Grants::Grants(const std::vector<std::string>& statements, std::string account, Flavour flavour, bool ignores_case)
    : account_(std::move(account)), flavour_(flavour), ignores_case_(ignores_case) {
  for (const std::string& statement : statements) Add(statement);
}

TableName Grants::Folded(const TableName& name) const {
  return ignores_case_ ? TableName{Lower(name.schema), Lower(name.name)} : name;
}

void Grants::Add(const std::string& statement) {
  const std::string group = Parenthesised(statement);
  std::vector<Tokens> parts = SplitGroup(group);
  if (parts.empty()) return;
  const bool revokes = parts.front().front() == "REVOKE";
  parts.front().erase(parts.front().begin());
  Privileges privileges;
  for (const Tokens& part : parts) {
    const auto on = std::ranges::find(part, "ON");
    AddPrivilege({part.begin(), on}, privileges);
    if (on == part.end()) continue;
    // ON database . table TO grantee. A routine or a proxy has other words.
    if (part.end() - on < 6 || on[2] != ".") return;
    const TableName name = Folded({NameOf(on[1]), NameOf(on[3])});
    (revokes        ? revoked_[name.schema]
     : on[1] == "*" ? global_
     : on[3] == "*" ? databases_[std::string(on[5])][name.schema]
                    : tables_[name])
        .merge(privileges);
    return;
  }
  merges_roles_ = flavour_ == Flavour::kMysql;
}

/// Of a grantee's patterns that match a database, only the closest counts.
bool Grants::HasOnDatabase(const std::string& privilege, const std::string& schema) const {
  for (const auto& [grantee, patterns] : databases_) {
    std::optional<std::size_t> closest;
    for (const auto& [pattern, privileges] : patterns) closest = std::max(closest, Closeness(pattern, schema));
    for (const auto& [pattern, privileges] : patterns) {
      const auto closeness = Closeness(pattern, schema);
      if (closeness && (closeness == closest || merges_roles_) && Includes(privileges, privilege)) return true;
    }
  }
  return false;
}

bool Grants::Has(const std::string& privilege, const TableName& on) const {
  const TableName name = Folded(on);
  const bool is_revoked = std::ranges::any_of(revoked_, [&](const auto& entry) {
    return (name.schema.empty() || entry.first == name.schema) && entry.second.contains(privilege);
  });
  if (Includes(global_, privilege) && !is_revoked) return true;
  if (name.schema.empty()) return false;
  return HasOnDatabase(privilege, name.schema) || (tables_.contains(name) && Includes(tables_.at(name), privilege));
}

bool Grants::Has(const std::string& privilege, const TableName& on, const std::vector<std::string>& columns) const {
  if (Has(privilege, on)) return true;
  const auto found = tables_.find(Folded(on));
  return found != tables_.end() && std::ranges::all_of(columns, [&](const std::string& column) {
           return found->second.contains(OnColumn(privilege, column));
         });
}

std::vector<std::string> Grants::Missing(const std::vector<TableUse>& uses) const {
  std::map<TableName, std::vector<std::string>> missing;
  const auto lack = [&](const std::string& privilege, const TableName& on) {
    if (!Contains(missing[on], privilege)) missing[on].push_back(privilege);
  };
  const auto need = [&](const std::string& privilege, const TableName& on) {
    if (!Has(privilege, on)) lack(privilege, on);
  };
  for (const TableUse& use : uses) {
    const Scope& scope = *use.scope;
    const TableName& table = scope.table.name;
    const TableName database{table.schema, ""};
    if (!scope.table.query.empty()) continue;
    if (use.create) {
      // The table is loaded under another name, and a load that resumes syncs that one.
      for (const char* privilege : {"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER", "LOCK TABLES"})
        need(privilege, database);
      for (const ForeignKey& key : scope.table.foreign_keys) {
        if (flavour_ == Flavour::kMysql && !Has("REFERENCES", key.parent)) lack("REFERENCES", {key.parent.schema, ""});
      }
    } else {
      const auto need_columns = [&](const std::string& privilege, std::size_t first) {
        if (use.add_columns ? !Has(privilege, table) : !Has(privilege, table, StoredNames(scope, first)))
          lack(privilege, table);
      };
      need_columns("SELECT", 0);
      if (use.insert) need_columns("INSERT", 0);
      if (use.update && scope.key_size > 0 && scope.key_size < scope.columns.size())
        need_columns("UPDATE", scope.key_size);
      if (use.remove) need("DELETE", table);
      if (use.add_columns) need("ALTER", table);
    }
    if (use.create || use.update || use.remove) need("CREATE TEMPORARY TABLES", database);
  }
  std::vector<std::string> statements;
  statements.reserve(missing.size());
  for (const auto& [on, privileges] : missing) statements.push_back(Statement(Join(privileges, ", "), on));
  return statements;
}

}  // namespace dbsync::drivers::mysql
