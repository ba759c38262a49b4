#include "transfer/plan/columns.h"

#include <fmt/format.h>

#include <cctype>

#include "core/strings.h"
#include "transfer/plan/masks.h"
#include "transfer/ports/queries.h"

namespace dbsync::plan {
namespace {

using Positions = std::vector<std::size_t>;

bool NamesAliasT(std::string_view sql) {
  for (std::size_t at = sql.find("t."); at != std::string_view::npos; at = sql.find("t.", at + 1)) {
    if (at == 0 || (std::isalnum(static_cast<unsigned char>(sql[at - 1])) == 0 && sql[at - 1] != '_')) return true;
  }
  return false;
}

std::size_t Require(const std::vector<Column>& columns, const std::string& name, std::string_view key) {
  if (const auto found = FindColumn(columns, name)) return *found;
  throw Error(ErrorKind::kData, fmt::format("{} names {}, and there is no such column", key, name),
              "The columns are: " + Join(columns, ", ", [](const Column& column) { return column.name; }) + ".");
}

Column Expression(const Scope& scope, const std::string& name, const std::string& sql, SessionPool& pool) {
  const std::string select =
      fmt::format("select {} as {} from {}", AllOf({sql}), pool.dialect().Quote(name), pool.dialect().From(scope));
  Column column;
  Labelled("the expression for " + name,
           [&] { column = pool.Labelled([&] { return pool.main().catalog().DescribeQuery(select); }).at(0); });
  column.name = name;
  column.sql = sql;
  return column;
}

/// Works on one table, whose candidate columns it knows by their position in the source.
class ColumnChooser {
 public:
  ColumnChooser(TablePlan& plan, const std::set<std::string>& shared, SessionPool& pool, SessionPool& dest_pool)
      : plan_(plan),
        spec_(*plan.spec),
        shared_(shared),
        pool_(pool),
        dest_pool_(dest_pool),
        offered_(plan.source.table.columns) {}

  void Choose() {
    AddExpressions();
    Positions chosen = Wanted();
    const Positions key = Key(chosen);
    const Positions wanted = chosen;
    std::erase_if(chosen, [&](std::size_t column) { return Contains(key, column) || IsLeftToDest(column, wanted); });
    chosen.insert(chosen.begin(), key.begin(), key.end());
    if (chosen.empty()) throw Error(ErrorKind::kData, "no column is left to sync");
    plan_.source.key_size = plan_.dest.key_size = key.size();
    std::map<std::size_t, const Mask*> masks;
    for (const auto& [name, mask] : spec_.mask) {
      const auto column = FindColumn(offered_, name);
      if (column && mask.kind != Mask::Kind::kKeep) masks[*column] = &mask;
    }
    for (const std::size_t column : chosen) Pair(column, masks[column]);
    CheckCollisions();
  }

 private:
  void CheckCollisions() const {
    std::map<std::string, std::string> origins;
    for (std::size_t i = 0; i < plan_.masks.size(); ++i) {
      const auto [first, is_new] = origins.emplace(plan_.dest.columns[i].name, plan_.source.columns[i].name);
      if (is_new) continue;
      throw Error(ErrorKind::kData,
                  fmt::format("{} and {} would both be written to the column {}", first->second,
                              plan_.source.columns[i].name, first->first),
                  "Give one of them another name with rename.");
    }
  }

  void AddExpressions() {
    std::map<std::string, std::string> expressions = spec_.transform;
    for (const auto& [name, sql] : spec_.source_pseudo_columns) {
      if (Contains(spec_.id_columns, name) || FindColumn(plan_.dest.table.columns, name))
        expressions.emplace(name, sql);
    }
    for (const auto& [name, sql] : expressions) {
      const bool is_new =
          !FindColumn(offered_, name) &&
          (plan_.FindInDest(name) != nullptr || Contains(spec_.columns, name) || Contains(spec_.id_columns, name));
      if (is_new) offered_.push_back({.name = name});
      if (shared_.contains(name) && !FindColumn(offered_, name)) continue;
      Column& column = offered_[Require(offered_, name, "transform")];
      column = Expression(plan_.source, column.name, sql, pool_);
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
      if (const auto column = FindColumn(offered_, name)) excluded.push_back(*column);
    }
    return excluded;
  }

  const Column* There(std::size_t column) const { return plan_.FindInDest(offered_[column].name); }

  /// The source's column that a name in one of the two tables stands for.
  std::optional<std::size_t> Offered(const Table& table, const std::string& name) const {
    return &table == &plan_.dest.table ? plan_.FindByDestName(offered_, name) : FindColumn(offered_, name);
  }
  /// A column that the destination generates is never written. It is compared all the same, unless the source has the
  /// same expression, or the contract changes what it is computed from.
  bool IsLeftToDest(std::size_t column, const Positions& wanted) const {
    const Column* there = There(column);
    if (there == nullptr || !there->generated) return false;
    if (offered_[column].generated && offered_[column].expression == there->expression) return true;
    return std::ranges::any_of(plan_.dest.table.WithInputs({there->name}), [&](const std::string& name) {
      const auto input = Offered(plan_.dest.table, name);
      return !input || !Contains(wanted, *input) || !offered_[*input].sql.empty() ||
             IsMasked(spec_, offered_[*input].name);
    });
  }

  /// The index's columns, if they can all serve in a key. One that `columns` omits can, if the destination has it.
  Positions Usable(const Table& table, const Index& index, const Positions& chosen, bool nullable = false) const {
    Positions key;
    for (const Index::Part& part : index.parts) {
      const auto column = Offered(table, part.column);
      if (!column || index.partial || Contains(Excluded(), *column) || offered_[*column].obstacle) return {};
      if (!Contains(chosen, *column) && There(*column) == nullptr) return {};
      if (!plan_.create && There(*column) == nullptr) return {};
      if (!index.primary && (!index.unique || (!nullable && table.Find(part.column)->nullable))) return {};
      key.push_back(*column);
    }
    return key;
  }

  Positions Key(const Positions& chosen) const {
    Positions key;
    for (const std::string& name : spec_.id_columns) {
      const std::size_t column = Require(offered_, name, "idColumns");
      if (!plan_.create && There(column) == nullptr) {
        throw Error(ErrorKind::kData, fmt::format("the destination has no column {}", plan_.DestName(name)),
                    "Choose other idColumns.");
      }
      if (!Contains(key, column)) key.push_back(column);
    }
    // Without a key an update is a delete and an insert, so the destination's stands in if the source has none.
    for (const Table* table : {&plan_.source.table, &plan_.dest.table}) {
      for (const bool primary : {true, false}) {
        for (const Index& index : table->indexes) {
          if (key.empty() && index.primary == primary) key = Usable(*table, index, chosen);
        }
      }
    }
    return key.empty() ? NullableKey(chosen) : key;
  }

  /// Where deleting a row would cost the destination values or children of its own, a unique key that may hold NULLs
  /// serves for as long as it holds none.
  Positions NullableKey(const Positions& chosen) const {
    const Table& dest = plan_.dest.table;
    const auto is_own = [&](const Column& column) {
      const auto position = Offered(dest, column.name);
      return !column.generated && !(position && Contains(chosen, *position));
    };
    if (dest.referrers.empty() && std::ranges::none_of(dest.columns, is_own)) return {};
    const auto holds_null = [](SessionPool& pool, const Scope& scope, const Column& column) {
      return HasRows(pool, {.table = scope.table, .alias = scope.alias, .columns = {column}},
                     pool.dialect().Sql(column) + " is null");
    };
    const auto is_unfit = [&](std::size_t column) {
      return IsMasked(spec_, offered_[column].name) || holds_null(pool_, plan_.source, offered_[column]) ||
             holds_null(dest_pool_, plan_.dest, *There(column));
    };
    for (const Table* table : {&std::as_const(plan_.source.table), &dest}) {
      for (const Index& index : table->indexes) {
        if (Positions key = Usable(*table, index, chosen, true); !key.empty() && std::ranges::none_of(key, is_unfit))
          return key;
      }
    }
    return {};
  }

  void Pair(std::size_t position, const Mask* mask) {
    const Column& column = offered_[position];
    if (column.obstacle) throw Error(ErrorKind::kData, column.obstacle->cause, column.obstacle->advice);
    if (mask != nullptr && plan_.masks.size() < plan_.key_size() &&
        (mask->kind == Mask::Kind::kNull || mask->kind == Mask::Kind::kValue)) {
      throw Error(ErrorKind::kData,
                  fmt::format("{} is in the key, and its mask would make all keys equal", column.name),
                  "Mask it with hash.");
    }
    if (std::ranges::any_of(spec_.dest_pseudo_columns,
                            [&](const auto& pseudo) { return Lower(pseudo.first) == Lower(column.name); })) {
      throw Error(ErrorKind::kData,
                  fmt::format("{} is synced, and also a pseudo column of the destination, which cannot be written",
                              column.name),
                  "Give the pseudo column another name.");
    }
    const Column* there = There(position);
    if (there == nullptr && !plan_.create) {
      if (spec_.schema_changes == SchemaChanges::kFail) {
        throw Error(ErrorKind::kData, fmt::format("the destination has no column {}", plan_.DestName(column.name)),
                    "Add it, list it in excludeColumns, or set schemaChanges: add.");
      }
      plan_.added.push_back(plan_.masks.size());
    }
    plan_.masks.push_back(mask);
    plan_.source.columns.push_back(column);
    plan_.dest.columns.push_back(there == nullptr ? Column{.name = plan_.DestName(column.name)} : *there);
  }

  TablePlan& plan_;
  const TableSpec& spec_;
  const std::set<std::string>& shared_;
  SessionPool& pool_;
  SessionPool& dest_pool_;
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

/// Why the source's column is not in the destination as it is; empty if it is.
std::string_view Alteration(const TablePlan& plan, const std::string& column) {
  if (IsMasked(*plan.spec, column)) return "masked";
  if (Lower(plan.DestName(column)) != Lower(column)) return "renamed";
  if (const auto position = plan.source.Position(column))
    return plan.source.columns[*position].sql.empty() ? "" : "transformed";
  const Column* there = plan.FindInDest(column);
  return there != nullptr && there->generated ? "" : "not synced";
}

}  // namespace

std::string ChooseAlias(const TableSpec& spec, const TableName& source) {
  std::string sql = spec.where + " " + spec.dest_where.value_or("");
  for (const auto* expressions : {&spec.transform, &spec.source_pseudo_columns, &spec.dest_pseudo_columns}) {
    for (const auto& [name, expression] : *expressions) sql += " " + expression;
  }
  return source.name.empty() || NamesAliasT(sql) ? "t" : source.name;
}

std::set<std::string> TransformedColumns(const DescribedPair& pair) {
  std::set<std::string> names;
  for (const auto& [name, sql] : pair.pairing.spec.transform) {
    if (FindColumn(pair.source.columns, name)) names.insert(name);
  }
  return names;
}

TablePlan PlanColumns(DescribedPair pair, const std::set<std::string>& shared, SessionPool& source_pool,
                      SessionPool& dest_pool) {
  const auto spec = std::make_shared<const TableSpec>(std::move(pair.pairing.spec));
  const std::string alias = ChooseAlias(*spec, pair.source.name);
  const bool create = pair.dest.columns.empty();
  const auto narrowed = [](const std::string& filter, const std::string& rows) {
    return rows.empty() ? filter : AllOf({filter, rows});
  };
  TablePlan plan{
      .spec = spec,
      .label = pair.pairing.label,
      .dest_label = pair.pairing.dest_label,
      .source = {.table = std::move(pair.source), .alias = alias, .filter = narrowed(spec->where, pair.source_rows)},
      .dest = {.table = std::move(pair.dest),
               .alias = alias,
               .filter = narrowed(spec->dest_where.value_or(spec->where), pair.dest_rows)},
      .create = create,
      .allow_empty_source = spec->allow_empty_source,
      .is_named = pair.pairing.is_named,
      .descendants = std::move(pair.descendants),
      .warnings = std::move(pair.pairing.notices)};
  plan.name_limit = dest_pool.dialect().traits().name_limit;
  CheckDest(plan);
  const bool has_own_transform = plan.is_named && spec->own_keys.contains("transform");
  ColumnChooser(plan, has_own_transform ? std::set<std::string>() : shared, source_pool, dest_pool).Choose();
  return plan;
}

void CheckRuleNames(const std::vector<TablePlan>& plans) {
  for (const auto& [key, rules] :
       {std::pair("rename", &TableSpec::rename), std::pair("columnTypes", &TableSpec::column_types)}) {
    std::map<std::string, bool> is_found;
    for (const TablePlan& plan : plans) {
      for (const auto& rule : plan.spec.get()->*rules)
        is_found[rule.first] |=
            FindColumn(plan.source.table.columns, rule.first) || FindColumn(plan.source.columns, rule.first);
    }
    for (const auto& [name, found] : is_found) {
      if (!found)
        throw Error(ErrorKind::kData, fmt::format("{} names {}, and none of its tables has such a column", key, name),
                    "Use the source's name for it.");
    }
  }
}

void CheckFilterColumns(const std::vector<TablePlan>& plans) {
  for (const TablePlan& plan : plans) {
    const std::string& where = plan.spec->where;
    if (plan.spec->mode != Mode::kMirror || where.empty() || plan.spec->dest_where) continue;
    const bool has_subquery = RefersTo(where, "select");
    for (const TablePlan& read : has_subquery ? std::span(plans) : std::span(&plan, 1)) {
      if (&read != &plan && !RefersTo(where, read.source.table.name.name)) continue;
      for (const Column& column : read.source.table.columns) {
        const std::string_view alteration = Alteration(read, column.name);
        if (alteration.empty() || !RefersTo(where, column.name)) continue;
        throw Error(
            ErrorKind::kData,
            fmt::format("{}: where reads {}.{}, which is {}, so it cannot tell which rows to delete in the destination",
                        plan.label, read.label, column.name, alteration),
            "Select this contract's rows there with destWhere; destWhere: \"\" is the whole table.");
      }
    }
  }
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
  table.columns = pool.Labelled([&] { return pool.main().catalog().DescribeQuery(select); });
  std::set<std::string> names;
  for (const Column& column : table.columns) {
    if (!names.insert(column.name).second)
      throw Error(ErrorKind::kData, "the query has two columns named " + column.name,
                  "Give each its own name with AS.");
  }
  return table;
}

void KeepJsonTypes(TablePlan& plan, SessionPool& source, SessionPool& dest) {
  for (std::size_t i = 0; i < plan.masks.size(); ++i) {
    const auto from = source.dialect().AsTypedJson(plan.source.columns[i]);
    const auto to = dest.dialect().AsTypedJson(plan.dest.columns[i]);
    if (plan.masks[i] != nullptr || !from || !to) continue;
    const std::optional<Obstacle>& obstacle = from->obstacle ? from->obstacle : to->obstacle;
    if (!obstacle) {
      plan.source.columns[i].type.wire = from->wire;
      plan.dest.columns[i].type.wire = to->wire;
      continue;
    }
    const auto refuse = [&] { throw Error(ErrorKind::kData, obstacle->cause, obstacle->advice); };
    if (HasRows(source, plan.source, from->test)) source.Labelled(refuse);
    if (!plan.create && HasRows(dest, plan.dest, to->test)) dest.Labelled(refuse);
  }
}

}  // namespace dbsync::plan
