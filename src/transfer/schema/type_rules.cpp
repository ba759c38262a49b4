#include "transfer/schema/type_rules.h"

#include <fmt/format.h>
#include <regex>
#include "core/strings.h"

namespace dbsync::schema {
namespace {

/// One form for the names that engines and people use for one type.
std::string Canonical(const std::string& name) {
  static const std::vector<std::pair<std::regex, std::string>> rewrites = [] {
    std::vector<std::pair<std::regex, std::string>> compiled;
    for (const auto& [from, to] :
         std::initializer_list<std::pair<const char*, const char*>>{{R"(\s+)", " "},
                                                                    {R"( ?([(,]) ?| (\)))", "$1$2"},
                                                                    {R"( character set \w+$)", ""},
                                                                    {" without time zone$", ""},
                                                                    {R"(^(time\w*)(\(\d\))? with time zone)", "$1tz$2"},
                                                                    {"^character varying", "varchar"},
                                                                    {R"(^character\b)", "char"},
                                                                    {R"(^(integer|int4)\b)", "int"},
                                                                    {R"(^int8\b)", "bigint"},
                                                                    {R"(^int2\b)", "smallint"},
                                                                    {"^bool$", "boolean"},
                                                                    {R"(^numeric\b)", "decimal"},
                                                                    {"^(double precision|float8)$", "double"},
                                                                    {R"(^(?!tinyint\(1\))(\w*int)\(\d+\))", "$1"}})
      compiled.emplace_back(from, to);
    return compiled;
  }();
  std::string text = Lower(name);
  for (const auto& [from, to] : rewrites) text = std::regex_replace(text, from, to);
  return text;
}

std::string WithoutSize(std::string name) {
  const std::size_t open = name.find('(');
  return open == std::string::npos ? name : name.erase(open, name.rfind(')') + 1 - open);
}

/// A rule for the very type wins over one for its name without a size.
std::string FindTypeRule(const std::map<std::string, std::string>& rules, const Column& column) {
  if (rules.empty()) return {};
  const std::string kind = column.labels.empty() ? "" : column.is_set ? "set" : "enum";
  const std::string name = column.type.name.starts_with(kind + "(") ? kind : Canonical(column.type.name);
  std::map<std::string, std::string> by_canonical_name;
  for (const auto& [from, to] : rules) by_canonical_name.emplace(Canonical(from), to);
  for (const std::string& wanted : {name, WithoutSize(name), kind}) {
    if (!wanted.empty() && by_canonical_name.contains(wanted)) return by_canonical_name.at(wanted);
  }
  return {};
}

}  // namespace

TypeRules::TypeRules(const std::vector<TablePlan>& plans, SessionPool& dest) : dest_(dest) {
  std::map<TableName, const TablePlan*> by_name;
  for (const TablePlan& plan : plans) {
    by_name[plan.source.table.name] = &plan;
    taken_.insert(plan.dest.table.name);
    for (const Column& column : plan.source.columns) {
      if (const std::string* rule = FindRule(plan.spec->column_types, plan.source.columns, column.name))
        by_column_[{&plan, column.name}] = *rule;
    }
  }
  for (std::size_t before = 0; std::exchange(before, by_column_.size()) != by_column_.size();) {
    for (const TablePlan& child : plans) {
      for (const ForeignKey& key : child.source.table.foreign_keys) {
        for (std::size_t i = 0; i < key.columns.size() && by_name.contains(key.parent); ++i) {
          const std::pair ours(&child, key.columns[i]);
          const std::pair theirs(by_name.at(key.parent), key.parent_columns[i]);
          if (by_column_.contains(theirs)) by_column_.emplace(ours, by_column_.at(theirs));
          if (by_column_.contains(ours)) by_column_.emplace(theirs, by_column_.at(ours));
        }
      }
    }
  }
}

std::string TypeRules::RuleFor(const TablePlan& plan, std::size_t position, const Column& column) const {
  const auto own = by_column_.find({&plan, plan.source.columns[position].name});
  return own != by_column_.end() ? own->second : FindTypeRule(plan.spec->types, column);
}

Column TypeRules::Describe(const TypeRequest& request) {
  return dest_.Labelled([&] { return dest_.main().catalog().DescribeType(request); });
}

Column TypeRules::DescribeEnum(const TablePlan& plan, const Column& column) {
  const TableName& table = plan.dest.table.name;
  for (int number = 1;; ++number) {
    const std::string end = number == 1 ? "" : fmt::format("_{}", number);
    const TableName name{table.schema, Shorten(table.name + "_" + column.name + end, plan.name_limit)};
    try {
      if (taken_.insert(name).second) return Describe({"enum", column.labels, dest_.dialect().Name(name), true});
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kDuplicate) throw;
    }
  }
}

void TypeRules::Apply(const TablePlan& plan, std::size_t position, Column& column) {
  const std::string rule = RuleFor(plan, position, column);
  if (rule.empty()) return;
  const std::string kind = Lower(rule);
  const std::string place = fmt::format("{}.{}: the type {}", plan.label, plan.source.columns[position].name, rule);
  if ((kind == "enum" && (column.labels.empty() || column.is_set)) || (kind == "array" && !column.is_set))
    throw Error(ErrorKind::kData, fmt::format("{} needs {} in the source", place, kind == "enum" ? "an enum" : "a set"),
                "Name a type of the destination.");

  Column chosen;
  Labelled(place, [&] {
    if (kind == "enum" || kind == "array") {
      chosen = kind == "enum" ? DescribeEnum(plan, column) : Describe({kind, column.labels});
    } else {
      chosen = described_.contains(rule) ? described_.at(rule) : described_[rule] = Describe({rule});
    }
  });
  if (chosen.type.kind != Kind::kText || kind == "enum") column.collation.clear();
  if (column.default_value && (column.default_value->literal || column.default_value->now))
    column.default_value->sql.clear();
  column.type = chosen.type;
  column.prerequisites = chosen.prerequisites;
}

void TypeRules::FollowLabels(TablePlan& plan) {
  for (std::size_t i = 0; i < plan.masks.size(); ++i) {
    Column& from = plan.source.columns[i];
    const Column& to = plan.dest.columns[i];
    const auto is_there = [&](const std::string& label) { return Contains(to.labels, label); };
    if (to.labels.empty() || plan.masks[i] != nullptr || std::ranges::all_of(from.labels, is_there) ||
        Lower(RuleFor(plan, i, from)) != "enum")
      continue;
    from.prerequisites = Describe({"enum", from.labels, to.type.name}).prerequisites;
  }
}

}  // namespace dbsync::schema
