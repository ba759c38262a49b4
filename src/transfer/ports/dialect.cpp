#include "transfer/ports/dialect.h"

#include <fmt/format.h>

#include "core/strings.h"

namespace dbsync::inline ports {

std::string AllOf(std::initializer_list<std::string_view> conditions) {
  std::vector<std::string> parts;
  for (const std::string_view condition : conditions) {
    // The line break ends a comment that the user's SQL may close with.
    if (!condition.empty()) parts.push_back(fmt::format("({}\n)", condition));
  }
  return Join(parts, " and ");
}

std::string Unless(std::string_view condition) {
  return fmt::format("case when {} then 1 else 0 end = 0", AllOf({condition}));
}

std::string Where(std::string_view condition) { return condition.empty() ? "" : " where " + AllOf({condition}); }

std::string Dialect::Quote(std::string_view name) const { return Enclose(name, '"'); }

std::string Dialect::OneRow(std::int64_t skip) { return fmt::format(" limit 1 offset {}", skip); }

std::string SqlKeyHasher::InBuckets(const std::string& slot, const BucketSet& chosen) const {
  std::string list = "-1";
  for (std::size_t bucket = 0; bucket < chosen.size(); ++bucket) {
    if (chosen[bucket]) fmt::format_to(std::back_inserter(list), ",{}", bucket);
  }
  return fmt::format("{} % {} in ({})", slot, chosen.size(), list);
}

std::string Dialect::OneOf(const std::vector<Column>& columns,
                           const std::vector<std::vector<std::string>>& tuples) const {
  const auto has_null = [](const auto& tuple) { return Contains(tuple, "NULL"); };
  if (tuples.empty()) return "1 = 0";
  if (columns.size() == 1 && std::ranges::none_of(tuples, has_null)) {
    return fmt::format("{} in ({})", Sql(columns[0]), Join(tuples, ",", [](const auto& tuple) { return tuple[0]; }));
  }
  std::vector<std::string> choices;
  for (const auto& tuple : tuples) {
    std::vector<std::string> tests;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      tests.push_back(Sql(columns[i]) + (tuple[i] == "NULL" ? " is null" : " = " + tuple[i]));
    }
    choices.push_back(Join(tests, " and "));
  }
  // Pairs of pairs, since parsers limit an expression's depth.
  while (choices.size() > 1) {
    std::vector<std::string> pairs;
    for (std::size_t i = 0; i < choices.size(); i += 2) {
      pairs.push_back(i + 1 < choices.size() ? fmt::format("({} or {})", choices[i], choices[i + 1]) : choices[i]);
    }
    choices = std::move(pairs);
  }
  return choices.front();
}

std::string Dialect::Name(const TableName& table) const {
  return (table.schema.empty() ? "" : Quote(table.schema) + ".") + Quote(table.name);
}

std::string Dialect::Names(const std::vector<std::string>& columns) const {
  return Join(columns, ", ", [&](const std::string& name) { return Quote(name); });
}

std::string Dialect::Names(const std::vector<Column>& columns) const {
  return Join(columns, ", ", [&](const Column& column) { return Quote(column.name); });
}

std::string Dialect::Sql(const Column& column) const {
  return column.sql.empty() ? Quote(column.name) : AllOf({column.sql});
}

std::string Dialect::RowsOf(const Table& table) const { return (table.only ? "only " : "") + Name(table.name); }

std::string Dialect::From(const Scope& scope) const {
  return (scope.table.query.empty() ? RowsOf(scope.table) : AllOf({scope.table.query})) + " " + Quote(scope.alias);
}

Column Dialect::CountOfRows() const {
  Table table{.columns = {{.type = {.kind = Kind::kInteger}, .sql = "count(*)"}}};
  MapTypes(table);
  return table.columns.front();
}

std::string Dialect::Select(const Scope& scope, const std::vector<Column>& columns, std::string_view condition) const {
  const std::string list =
      Join(columns, ", ", [&](const Column& column) { return Readable(Sql(column), column.type); });
  return fmt::format("select {} from {}{}", list, From(scope), Where(AllOf({scope.filter, condition})));
}

std::string Dialect::Range(const Column& column, const std::string& lower, const std::string& upper) const {
  const std::string sql = Sql(column);
  if (!lower.empty()) return sql + " >= " + lower + (upper.empty() ? "" : " and " + sql + " < " + upper);
  return upper.empty() ? "" : sql + " < " + upper + (column.nullable ? " or " + sql + " is null" : "");
}

Value Dialect::Decode(Cell cell, const Type& type, Buffer& scratch) const {
  scratch.Clear();
  return cell ? traits().codec.decode(*cell, type, scratch) : Value();
}

std::string Dialect::CellLiteral(Cell cell, const Type& type) const {
  Buffer scratch;
  return cell ? Literal(Decode(cell, type, scratch), type) : "NULL";
}

std::optional<std::string> Dialect::LiteralIfFits(Value value, const Type& type) const {
  if (value.kind == Kind::kNull) return "NULL";
  LosslessCast caster;
  Buffer cell;
  if (!caster.Fit(value, type) || !traits().codec.encode(value, type, cell)) return std::nullopt;
  return CellLiteral(cell.view(), type);
}

std::string Dialect::IndexParts(const Index& index) const {
  return Join(index.parts, ", ", [&](const Index::Part& part) {
    return Quote(part.column) + (part.prefix > 0 ? fmt::format("({})", part.prefix) : "") +
           (part.descending ? " desc" : "");
  });
}

std::string Dialect::ForeignKeyClause(const ForeignKey& key, const std::string& parent) const {
  return fmt::format("foreign key ({}) references {} ({}) on delete {} on update {}", Names(key.columns), parent,
                     Names(key.parent_columns), key.on_delete, key.on_update);
}

std::string SqlKeyHasher::WholeNumber(const std::string& sql, std::string_view type) {
  return fmt::format("(case when {0} between {2} and {3} then cast({0} as {1}) else 0 end)", sql, type, kMinusInfinity,
                     kInfinity);
}

std::string SqlKeyHasher::CombineTerms(const Scope& scope, const KeyHashing& hashing,
                                       const std::vector<std::string>& numbers, std::string_view divide) {
  using Form = KeyHashing::Term::Form;
  std::string slot;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const KeyHashing::Term& term = hashing.terms[i];
    std::string part = term.divisor == 1 ? numbers[i] : fmt::format("{} {} {}", numbers[i], divide, term.divisor);
    part = fmt::format("({} % {})", part, KeyHashing::kSlots);
    if (term.form == Form::kInteger || term.form == Form::kSeconds) part.insert(0, "abs");
    if (scope.columns[term.column].nullable || term.form == Form::kSeconds) part = fmt::format("coalesce({}, 0)", part);
    // The constant is written past 32 bits, so that the product is computed in 64.
    slot = i == 0 ? part
                  : fmt::format("(({} * {} + {}) % {})", slot, KeyHashing::kFactor + 4096 * KeyHashing::kSlots, part,
                                KeyHashing::kSlots);
  }
  return slot;
}

}  // namespace dbsync::inline ports
