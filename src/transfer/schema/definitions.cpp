#include "transfer/schema/definitions.h"

#include <fmt/format.h>

#include <numeric>

#include "core/strings.h"
#include "transfer/convert/mask.h"
#include "transfer/model/calendar.h"
#include "transfer/schema/inference.h"
#include "transfer/schema/type_rules.h"

namespace dbsync::schema {
namespace {

constexpr const char* kNotAsTheyAre = "its columns are not copied unchanged";

void LeaveOut(TablePlan& plan, const std::string& what, const std::string& why) {
  plan.notices.push_back(LeftOut(plan.dest.table, what, why));
}

std::vector<std::size_t> MissingColumns(const TablePlan& plan) {
  if (!plan.create) return plan.added;
  std::vector<std::size_t> all(plan.source.columns.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// The source's column as it arrives, still with the source's type.
Column Arriving(const TablePlan& plan, std::size_t position, const std::string& family) {
  Column column = plan.source.columns[position];
  column.sql.clear();
  column.expression.clear();
  column.generated = column.immutable = false;
  if (const Mask* mask = plan.masks[position]) {
    Value constant = Value::RawText(mask->value);
    Type type = column.type;
    type.dynamic = false;
    const bool hashed = mask->kind == Mask::Kind::kHash || mask->kind == Mask::Kind::kEmail;
    const bool keeps_type =
        !hashed && (mask->kind == Mask::Kind::kNull ||
                    (!type.opaque && column.prerequisites.empty() && LosslessCast().Fit(constant, type)));
    column = keeps_type ? Column{.name = column.name, .type = column.type, .prerequisites = column.prerequisites}
                        : Column{.name = column.name,
                                 .type = {.kind = Kind::kText, .max_chars = hashed ? convert::kMaskedLength : 0}};
  }
  column.name = plan.dest.columns[position].name;
  if (plan.Nullifies(plan.source.columns[position])) {
    column.nullable = true;
    if (column.default_value && IsZeroDate(column.default_value->literal.value_or(""))) column.default_value.reset();
  }
  if (column.type.family != family) {
    column.prerequisites.clear();
    if (column.default_value) column.default_value->sql.clear();
  }
  const bool in_key = position < plan.key_size();
  if (column.type.family != family || (in_key && !plan.KeyIsTrusted())) column.collation.clear();
  if (in_key) column.nullable = false;
  return column;
}

/// How the named columns arrive: nullopt if one does not, or is changed in a way that may merge its values.
std::optional<std::vector<std::optional<Mask::Kind>>> Treatment(const TablePlan& plan,
                                                                const std::vector<std::string>& names) {
  std::vector<std::optional<Mask::Kind>> kinds;
  for (const std::string& name : names) {
    const auto position = plan.source.Position(name);
    if (!position || !plan.source.columns[*position].sql.empty()) return std::nullopt;
    const Mask* mask = plan.masks[*position];
    if (mask != nullptr && (mask->kind == Mask::Kind::kNull || mask->kind == Mask::Kind::kValue)) return std::nullopt;
    kinds.push_back(mask == nullptr ? std::nullopt : std::optional(mask->kind));
  }
  return kinds;
}

/// The synced columns' names in the destination.
std::vector<std::string> DestNames(const TablePlan& plan, std::vector<std::string> names) {
  for (std::string& name : names) name = plan.dest.columns[*plan.source.Position(name)].name;
  return names;
}

/// Why the new table cannot have this index of the source's; empty if it can.
std::string WhyNotIndexed(const Index& index, const TablePlan& plan, const std::string& family) {
  if (index.unique) return Treatment(plan, index.Columns()) ? "" : kNotAsTheyAre;
  constexpr std::int64_t kLongestIndexed = 640;  // Characters, of which any engine's index takes as many.
  for (const Index::Part& part : index.parts) {
    const auto position = plan.source.Position(part.column);
    if (!position) return kNotAsTheyAre;
    const Column* column = plan.dest.table.Find(plan.dest.columns[*position].name);
    const std::int64_t length = std::max(column->type.max_chars, column->type.max_bytes);
    if (part.prefix > 0 && column->type.family != family && (length == 0 || length > kLongestIndexed))
      return "it indexes a prefix of " + part.column + ", whose whole values may be too long for an index";
  }
  return "";
}

void DefineIndexes(TablePlan& plan, const std::string& family) {
  Table& table = plan.dest.table;
  Index key{.unique = true, .primary = true};
  for (const Column& column : plan.source.Key()) key.parts.push_back({column.name});
  std::vector<Index> others;
  for (Index index : plan.source.table.indexes) {
    if (index.partial) continue;  // It is among the extras.
    if ((index.unique || index.primary) && index.Columns() == key.Columns()) {
      key.parts = index.parts;
    } else if (const std::string refusal = WhyNotIndexed(index, plan, family); refusal.empty()) {
      if (std::exchange(index.primary, false)) index.name.clear();
      others.push_back(index);
    } else {
      LeaveOut(plan, DescribeIndex(index), refusal);
    }
  }
  if (!key.parts.empty()) table.indexes.push_back(key);
  table.indexes.insert(table.indexes.end(), others.begin(), others.end());
  for (Index& index : table.indexes) {
    index.name = Shorten(Restyle(index.name, plan.spec->names, {}), plan.name_limit);
    for (Index::Part& part : index.parts) part.column = DestNames(plan, {part.column}).front();
  }
}

/// True if later runs could leave a child's row without its parent, or have the key's action write to it.
bool ModesBreak(const ForeignKey& key, const TablePlan& child, const TablePlan& parent) {
  const TableSpec& theirs = *parent.spec;
  const TableSpec& ours = *child.spec;
  const bool child_follows = ours.mode == Mode::kMirror && (ours.cursor.empty() || !theirs.cursor.empty());
  if (theirs.new_ids_only || (theirs.mode == Mode::kMirror && !child_follows)) return true;
  const bool is_to_key = std::ranges::all_of(
      key.parent_columns, [&](const std::string& name) { return *parent.source.Position(name) < parent.key_size(); });
  // Any other value may change in the source, which both tables must then follow.
  return !is_to_key && (theirs.mode == Mode::kAppend || !child_follows);
}

void DefineForeignKeys(TablePlan& plan, const std::vector<TablePlan>& plans, bool wanted) {
  for (ForeignKey key : plan.source.table.foreign_keys) {
    const auto parent =
        std::ranges::find_if(plans, [&](const TablePlan& other) { return other.source.table.name == key.parent; });
    if (key.partial) {
      LeaveOut(plan, DescribeForeignKey(key), "it covers only some partitions");
      continue;
    }
    const auto treatment = Treatment(plan, key.columns);
    if (!wanted || parent == plans.end() || !parent->source.filter.empty() || !treatment ||
        treatment != Treatment(*parent, key.parent_columns)) {
      LeaveOut(plan, DescribeForeignKey(key), "this run does not sync all that it refers to");
      continue;
    }
    if (ModesBreak(key, plan, *parent)) {
      LeaveOut(plan, DescribeForeignKey(key), "the two tables' modes would break it");
      continue;
    }
    key.child = plan.dest.table.name;
    key.parent = parent->dest.table.name;
    key.columns = DestNames(plan, key.columns);
    key.parent_columns = DestNames(*parent, key.parent_columns);
    plan.dest.table.foreign_keys.push_back(key);
  }
}

/// Keeps the checks, special indexes and the like that mean the same in the new table.
void DefineExtras(TablePlan& plan, const std::string& family) {
  std::vector<std::string> altered;
  for (const Column& column : plan.source.table.columns) {
    const auto treatment = Treatment(plan, {column.name});
    if (!treatment || treatment->front() || plan.DestName(column.name) != column.name) altered.push_back(column.name);
  }
  for (const Extra& extra : plan.source.table.extras) {
    if (extra.family != family || extra.tail.empty()) {
      LeaveOut(plan, extra.description, "it cannot be translated to the destination");
    } else if (std::ranges::any_of(altered, [&](const std::string& name) { return RefersTo(extra.tail, name); })) {
      LeaveOut(plan, extra.description, kNotAsTheyAre);
    } else {
      plan.dest.table.extras.push_back(extra);
    }
  }
}

void DefineColumn(TablePlan& plan, std::size_t position, const std::string& family, TypeRules& types) {
  const Column& source = plan.source.columns[position];
  Column& column = plan.dest.table.columns.emplace_back(Arriving(plan, position, family));
  types.Apply(plan, position, column);
  if (column.identity && !column.is_rowid && !column.counter && plan.spec->where.empty())
    LeaveOut(plan, "the position of the counter of " + source.name,
             "it descends or the source does not show it, so it goes on from the highest row");
  if (source.generated) LeaveOut(plan, "the expression of " + source.name, "its values are copied instead");
  const Column* stored = plan.source.table.Find(source.name);
  if (!source.sql.empty() && stored != nullptr && (stored->default_value || stored->identity))
    LeaveOut(plan, "the default of " + source.name, "the column has a transform");
  const std::optional<Default>& value = column.default_value;
  if (value && value->sql.empty() && !value->literal && !value->now) {
    const std::string what = fmt::format("the default of {} {}", source.name, source.default_value->sql);
    LeaveOut(plan, std::string(text::Trim(what)), "it is another engine's expression");
    column.default_value.reset();
  }
}

/// Notes the keys that were case-insensitive in the source and no longer are.
void NoteLostCollations(TablePlan& plan) {
  const auto may_ignore_case = [](const std::string& collation) {
    return !collation.ends_with("_bin") && !Contains(std::array{"", "C", "POSIX", "ucs_basic"}, collation);
  };
  std::vector<std::string> names;
  for (const Column& column : plan.dest.table.columns) {
    const auto holds_it = [&](const Index& index) { return index.unique && Contains(index.Columns(), column.name); };
    const Column* source = plan.source.table.Find(plan.source.columns[*plan.dest.Position(column.name)].name);
    if (source != nullptr && may_ignore_case(source->collation) && column.collation.empty() &&
        std::ranges::any_of(plan.dest.table.indexes, holds_it))
      names.push_back(fmt::format("{} ({})", column.name, source->collation));
  }
  if (!names.empty()) LeaveOut(plan, "the collation of " + Join(names, ", "), "its key is now case-sensitive");
}

void DefineTable(TablePlan& plan, const std::vector<TablePlan>& plans, const Dialect& dialect, TypeRules& types,
                 const DefinitionRules& rules) {
  Table& table = plan.dest.table;
  std::vector<std::size_t> order = MissingColumns(plan);
  const auto place = [&](std::size_t position) {
    const Column* column = plan.source.table.Find(plan.source.columns[position].name);
    return column == nullptr ? std::ssize(plan.source.table.columns) : column - plan.source.table.columns.data();
  };
  std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) { return place(a) < place(b); });
  for (const std::size_t position : order) DefineColumn(plan, position, dialect.traits().family, types);
  if (plan.source.table.only)
    LeaveOut(plan, "the rows of the tables that inherit from it", "they are synced on their own, or excluded");
  DefineExtras(plan, dialect.traits().family);
  DefineIndexes(plan, dialect.traits().family);
  NoteLostCollations(plan);
  DefineForeignKeys(plan, plans, rules.foreign_keys);
  dialect.MapTypes(table);
  for (Column& column : plan.dest.columns) {
    column = *table.Find(column.name);
    if (column.counter >= column.type.max)
      LeaveOut(plan, "the position of the counter of " + column.name, "its type has no higher value");
  }
}

/// Adds notices for the columns of an existing table that the run does not fill, as after a rename in the source.
void NoteDrift(TablePlan& plan) {
  std::set<std::string_view> synced;
  for (const Column& column : plan.dest.columns) synced.insert(column.name);
  for (const Column& column : plan.dest.table.columns) {
    if (synced.contains(column.name) || column.generated) continue;
    if (!plan.FindByDestName(plan.source.table.columns, column.name)) {
      plan.notices.push_back(
          fmt::format("{}: {} stays as it is, since the source has no such column that its user may read", plan.label,
                      column.name));
    }
    if (!column.nullable && !column.default_value && !column.identity && !plan.dest.table.has_triggers) {
      plan.notices.push_back(fmt::format(
          "{}: an insert may fail, since {} is not synced, is NOT NULL and has no default", plan.label, column.name));
    }
  }
}

/// The table as it would be created, with the notices on the added columns alone.
Table DefineAnew(TablePlan& plan, const std::vector<TablePlan>& plans, const Dialect& dialect, TypeRules& types,
                 const DefinitionRules& rules) {
  const Scope existing = plan.dest;
  const std::vector<std::string> earlier = std::exchange(plan.notices, {});
  plan.dest.table = {.name = existing.table.name};
  plan.create = true;
  DefineTable(plan, plans, dialect, types, rules);
  plan.create = false;
  std::erase_if(plan.notices, [&](const std::string& notice) {
    return std::ranges::none_of(plan.added, [&](std::size_t i) {
      return RefersTo(notice.substr(notice.find(": ")), plan.source.columns[i].name);
    });
  });
  plan.notices.insert(plan.notices.begin(), earlier.begin(), earlier.end());
  return std::exchange(plan.dest, existing).table;
}

/// A column is added with no rules and filled, and gets them then. A table with a filter holds rows of others, who may
/// not fill the column, so it gets none that could refuse a row.
void DefineAddedColumns(TablePlan& plan, Table fresh, const Dialect& dialect) {
  const bool is_shared = !plan.dest.filter.empty();
  const bool alters = dialect.traits().alters_columns;
  std::vector<std::string> names;
  for (const std::size_t position : plan.added) {
    Column wanted = *fresh.Find(plan.dest.columns[position].name);
    names.push_back(wanted.name);
    if (std::exchange(wanted.identity, false))
      LeaveOut(plan, "the sequence of " + wanted.name, "the column is added later");
    if (is_shared && !std::exchange(wanted.nullable, true))
      LeaveOut(plan, "the NOT NULL of " + wanted.name, "the table has a filter");
    Column& column = plan.dest.columns[position] = wanted;
    column.sql = "NULL";
    // Where the rules must come at once, every row gets the default, which will do if the run then updates each.
    const auto constant = wanted.default_value && wanted.default_value->literal && wanted.type.kind != Kind::kBytes &&
                                  wanted.type.kind != Kind::kFloat
                              ? dialect.LiteralIfFits(Value::RawText(*wanted.default_value->literal), wanted.type)
                              : std::nullopt;
    if (!alters && constant && !wanted.nullable && plan.key_size() > 0 && plan.spec->mode != Mode::kAppend) {
      column.default_value->sql = *constant;
      continue;
    }
    column.nullable = true;
    column.default_value.reset();
    if (wanted.nullable && !wanted.default_value) continue;
    alters ? plan.additions.columns.push_back(wanted)
           : LeaveOut(plan, fmt::format("the {} of {}", wanted.default_value ? "default" : "NOT NULL", wanted.name),
                      "the destination cannot alter a column");
  }
  const auto is_old = [&](const std::vector<std::string>& used) {
    return std::ranges::find_first_of(used, names) == used.end();
  };
  const auto drop = [&](const std::string& what, const std::string& why) {
    LeaveOut(plan, what, why);
    return true;
  };
  std::erase_if(fresh.indexes, [&](const Index& index) {
    return is_old(index.Columns()) ||
           (is_shared && index.unique && drop(DescribeIndex(index), "the table has a filter"));
  });
  std::erase_if(fresh.foreign_keys, [&](const ForeignKey& key) {
    return is_old(key.columns) || (!alters && drop(DescribeForeignKey(key), "the destination cannot alter a column"));
  });
  std::erase_if(fresh.extras, [&](const Extra& extra) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return RefersTo(extra.tail, name); })) return true;
    return (is_shared || extra.head.empty()) && drop(extra.description, "the column is added later");
  });
  plan.additions.table = std::move(fresh);
}

}  // namespace

void DefineMissing(std::vector<TablePlan>& plans, SessionPool& source, SessionPool& dest_pool,
                   const DefinitionRules& rules) {
  const Dialect& dest = dest_pool.dialect();
  TypeRules types(plans, dest_pool);
  for (TablePlan& plan : plans) {
    std::vector<std::size_t> doubtful = MissingColumns(plan);
    std::erase_if(doubtful, [&](std::size_t position) {
      const Type& type = plan.source.columns[position].type;
      return !type.dynamic || type.family == dest.traits().family ||
             (type.kind != Kind::kNull && !rules.infer_all_types);
    });
    if (!doubtful.empty()) source.Labelled([&] { InferTypes(source.main(), source.dialect(), plan.source, doubtful); });
    plan.create ? DefineTable(plan, plans, dest, types, rules) : NoteDrift(plan);
    if (!plan.create) types.FollowLabels(plan);
    if (!plan.added.empty()) DefineAddedColumns(plan, DefineAnew(plan, plans, dest, types, rules), dest);
  }
}

}  // namespace dbsync::schema
