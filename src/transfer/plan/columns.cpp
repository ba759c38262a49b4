#include "transfer/plan/columns.h"

#include <fmt/format.h>

#include <cctype>
#include <set>

#include "core/error.h"
#include "transfer/support/strings.h"

namespace dbsync {
namespace {

using Positions = std::vector<std::size_t>;

bool NamesAliasT(std::string_view sql) {
  for (std::size_t at = sql.find("t."); at != std::string_view::npos; at = sql.find("t.", at + 1)) {
    if (at == 0 || (std::isalnum(static_cast<unsigned char>(sql[at - 1])) == 0 && sql[at - 1] != '_')) return true;
  }
  return false;
}

/// The contract's SQL may call the table `t` or by the source's name, and that on both sides.
std::string ChooseAlias(const TableSpec& spec, const Table& source) {
  std::string sql = spec.where + " " + spec.dest_where.value_or("");
  for (const auto* expressions : {&spec.transform, &spec.source_pseudo_columns, &spec.dest_pseudo_columns}) {
    for (const auto& [name, expression] : *expressions) sql += " " + expression;
  }
  return source.name.name.empty() || NamesAliasT(sql) ? "t" : source.name.name;
}

std::size_t Require(const std::vector<Column>& columns, const std::string& name, std::string_view key) {
  if (const auto found = FindColumn(columns, name)) return *found;
  throw Error(ErrorKind::kData, fmt::format("{} names {}, and there is no such column", key, name),
              "The columns are: " + Join(columns, ", ", [](const Column& column) { return column.name; }) + ".");
}

Column Expression(const Scope& scope, const std::string& name, const std::string& sql, SessionPool& pool) {
  const std::string select = fmt::format("select {} from {}", AllOf({sql}), pool.dialect().From(scope));
  Column column;
  Labelled("the expression for " + name,
           [&] { column = pool.Labelled([&] { return pool.main().Describe(select); }).at(0); });
  column.name = name;
  column.sql = sql;
  return column;
}

/// Works on one table, whose candidate columns it knows by their position in the source.
class Chooser {
 public:
  Chooser(TablePlan& plan, const std::set<std::string>& shared, SessionPool& pool)
      : plan_(plan), spec_(*plan.spec), shared_(shared), pool_(pool), offered_(plan.source.table.columns) {}

  void Choose() {
    AddExpressions();
    Positions chosen = Wanted();
    const Positions key = Key(chosen);
    std::erase_if(chosen, [&](std::size_t column) { return Contains(key, column) || IsGeneratedThere(column); });
    chosen.insert(chosen.begin(), key.begin(), key.end());
    if (chosen.empty()) throw Error(ErrorKind::kData, "no column is left to sync");
    plan_.source.key_size = plan_.dest.key_size = key.size();
    std::map<std::size_t, const Mask*> masks;
    for (const auto& [name, mask] : spec_.mask) {
      if (const auto column = Find(name, "mask")) masks[*column] = &mask;
    }
    for (const std::size_t column : chosen) Pair(column, masks[column]);
  }

 private:
  std::optional<std::size_t> Find(const std::string& name, std::string_view key) const {
    return shared_.contains(name) ? FindColumn(offered_, name) : Require(offered_, name, key);
  }

  void AddExpressions() {
    std::map<std::string, std::string> expressions = spec_.transform;
    for (const auto& [name, sql] : spec_.source_pseudo_columns) {
      if (Contains(spec_.id_columns, name) || FindColumn(plan_.dest.table.columns, name))
        expressions.emplace(name, sql);
    }
    for (const auto& [name, sql] : expressions) {
      const bool is_new =
          !FindColumn(offered_, name) && (FindColumn(plan_.dest.table.columns, name) || Contains(spec_.columns, name) ||
                                          Contains(spec_.id_columns, name));
      if (is_new) offered_.push_back({.name = name});
      if (const auto column = Find(name, "transform"))
        offered_[*column] = Expression(plan_.source, offered_[*column].name, sql, pool_);
    }
  }

  Positions Wanted() const {
    std::set<std::size_t> wanted;
    for (const std::string& name : spec_.columns) wanted.insert(Require(offered_, name, "columns"));
    if (spec_.columns.empty() && spec_.columns_from_dest) {
      for (const Column& column : plan_.dest.table.columns) {
        if (!column.generated && !Contains(spec_.exclude_columns, column.name))
          wanted.insert(Require(offered_, column.name, "the destination"));
      }
    } else if (spec_.columns.empty()) {
      while (wanted.size() < offered_.size()) wanted.insert(wanted.size());
    }
    for (const std::size_t column : Excluded()) wanted.erase(column);
    return {wanted.begin(), wanted.end()};
  }

  Positions Excluded() const {
    Positions excluded;
    for (const std::string& name : spec_.exclude_columns) {
      const auto column = spec_.columns_from_dest ? FindColumn(offered_, name) : Find(name, "excludeColumns");
      if (column) excluded.push_back(*column);
    }
    return excluded;
  }

  const Column* There(std::size_t column) const {
    const auto found = FindColumn(plan_.dest.table.columns, offered_[column].name);
    if (!found) return nullptr;
    const Column& there = plan_.dest.table.columns[*found];
    // A name in another case will do, unless it is another source column's own.
    return there.name == offered_[column].name || plan_.source.table.Find(there.name) == nullptr ? &there : nullptr;
  }
  bool IsGeneratedThere(std::size_t column) const { return There(column) != nullptr && There(column)->generated; }

  /// The index's columns, if they can all serve in a key. One that `columns` omits can, if the destination has it.
  Positions Usable(const Table& table, const Index& index, const Positions& chosen) const {
    Positions key;
    for (const Index::Part& part : index.parts) {
      const auto column = FindColumn(offered_, part.column);
      if (!column || index.partial || Contains(Excluded(), *column) || IsGeneratedThere(*column)) return {};
      if (!Contains(chosen, *column) && There(*column) == nullptr) return {};
      if (!plan_.create && There(*column) == nullptr) return {};
      if (!index.primary && (!index.unique || table.Find(part.column)->nullable)) return {};
      key.push_back(*column);
    }
    return key;
  }

  Positions Key(const Positions& chosen) const {
    Positions key;
    for (const std::string& name : spec_.id_columns) {
      const std::size_t column = Require(offered_, name, "idColumns");
      if (!plan_.create && (There(column) == nullptr || IsGeneratedThere(column))) {
        throw Error(ErrorKind::kData, fmt::format("the destination has no column {} that can be written", name),
                    "Choose other idColumns.");
      }
      if (!Contains(key, column)) key.push_back(column);
    }
    // A view or a query has no keys of its own, so the destination's may stand in.
    const Table& table = plan_.source.table.stored ? plan_.source.table : plan_.dest.table;
    for (const bool primary : {true, false}) {
      for (const Index& index : table.indexes) {
        if (key.empty() && index.primary == primary) key = Usable(table, index, chosen);
      }
    }
    return key;
  }

  void Pair(std::size_t position, const Mask* mask) {
    const Column& column = offered_[position];
    if (mask != nullptr && plan_.masks.size() < plan_.key_size() &&
        (mask->kind == Mask::Kind::kNull || mask->kind == Mask::Kind::kValue)) {
      throw Error(ErrorKind::kData,
                  fmt::format("{} is in the key, and its mask would make all rows alike", column.name),
                  "Mask it with hash.");
    }
    if (Any(spec_.dest_pseudo_columns, [&](const auto& pseudo) { return Lower(pseudo.first) == Lower(column.name); })) {
      throw Error(ErrorKind::kData,
                  fmt::format("{} is synced, and also a pseudo column of the destination, which cannot be written",
                              column.name),
                  "Give the pseudo column another name.");
    }
    const Column* there = There(position);
    if (there == nullptr && !plan_.create) {
      if (spec_.schema_changes == SchemaChanges::kFail) {
        throw Error(ErrorKind::kData, fmt::format("the destination has no column {}", column.name),
                    "Add it, list it in excludeColumns, or set schemaChanges: add.");
      }
      plan_.added.push_back(plan_.masks.size());
    }
    plan_.masks.push_back(mask);
    plan_.source.columns.push_back(column);
    plan_.dest.columns.push_back(there == nullptr ? Column{.name = column.name} : *there);
  }

  TablePlan& plan_;
  const TableSpec& spec_;
  const std::set<std::string>& shared_;
  SessionPool& pool_;
  std::vector<Column> offered_;
};

void CheckDest(const TablePlan& plan) {
  const Table& dest = plan.dest.table;
  if (plan.create && (plan.spec->schema_changes == SchemaChanges::kFail || plan.spec->columns_from_dest)) {
    throw Error(ErrorKind::kData, fmt::format("the destination has no table {}", dest.name.name),
                "Create it, or set schemaChanges: add.");
  }
  if (!dest.stored)
    throw Error(ErrorKind::kData, "the destination is a view or a foreign table",
                "Name the table itself in destTable.");
  if (!dest.transactional) {
    throw Error(ErrorKind::kData,
                fmt::format("the destination's table cannot roll back{}, so a failed run would leave it half synced",
                            dest.storage.empty() ? "" : " (" + dest.storage + ")"),
                "Move it to a storage engine with transactions, such as InnoDB.");
  }
}

}  // namespace

bool TablePlan::KeyIsTrusted() const {
  return key_size() > 0 && source.KeyIsUnique() &&
         std::count(masks.begin(), masks.begin() + std::ssize(source.Key()), nullptr) == std::ssize(source.Key());
}

std::set<std::string> TreatedColumns(const TableSpec& spec, const Table& source) {
  std::set<std::string> names(spec.exclude_columns.begin(), spec.exclude_columns.end());
  for (const auto& [name, mask] : spec.mask) names.insert(name);
  for (const auto& [name, sql] : spec.transform) names.insert(name);
  std::erase_if(names, [&](const std::string& name) { return !FindColumn(source.columns, name); });
  return names;
}

TablePlan PlanColumns(const Pairing& pairing, Table source, Table dest, const std::set<std::string>& shared,
                      SessionPool& source_pool) {
  const TableSpec& spec = *pairing.spec;
  if (source.columns.empty()) throw Error(ErrorKind::kData, "the source's table has no columns that its user may read");
  const std::string alias = ChooseAlias(spec, source);
  const bool create = dest.columns.empty();
  TablePlan plan{.spec = &spec,
                 .label = pairing.label,
                 .dest_label = pairing.dest_label,
                 .source = {.table = std::move(source), .alias = alias, .filter = spec.where},
                 .dest = {.table = std::move(dest), .alias = alias, .filter = spec.dest_where.value_or(spec.where)},
                 .create = create,
                 .allow_empty_source = spec.allow_empty_source};
  CheckDest(plan);
  Chooser(plan, shared, source_pool).Choose();
  return plan;
}

Column ResolveColumn(const Scope& scope, const std::map<std::string, std::string>& pseudo, const std::string& name,
                     SessionPool& pool) {
  if (pseudo.contains(name)) return Expression(scope, name, pseudo.at(name), pool);
  return scope.table.columns[Require(scope.table.columns, name, "the contract")];
}

Table DescribeQuery(std::string query, SessionPool& pool) {
  query.erase(query.find_last_not_of("; \t\r\n") + 1);
  Table table{.query = std::move(query), .stored = false};
  const std::string select = "select * from " + pool.dialect().From({.table = table, .alias = "t"});
  table.columns = pool.Labelled([&] { return pool.main().Describe(select); });
  std::set<std::string> names;
  for (const Column& column : table.columns) {
    if (!names.insert(column.name).second)
      throw Error(ErrorKind::kData, "the query has two columns named " + column.name,
                  "Give each its own name with AS.");
  }
  return table;
}

}  // namespace dbsync
