#include "transfer/schema/suggestions.h"

#include "core/strings.h"
#include "transfer/model/calendar.h"
#include "transfer/model/failures.h"
#include "transfer/model/lossless_cast.h"
#include "transfer/ports/queries.h"

namespace dbsync::schema {
namespace {

/// The key and the value of a rule for `types`; empty if the usual type will do.
std::pair<std::string, std::string> BetterType(const Column& column) {
  constexpr int kDigitsOf64Bits = 20;
  const Type& type = column.type;
  if (column.is_flag) return {type.name, "boolean"};
  if (!column.labels.empty()) return column.is_set ? std::pair("set", "array") : std::pair("enum", "enum");
  const bool is_unsigned =
      type.kind == Kind::kDecimal && type.precision == kDigitsOf64Bits && type.name.ends_with("int unsigned");
  return is_unsigned ? std::pair(type.name, "bigint") : std::pair<std::string, const char*>("", "");
}

/// A column whose values decide on a rule.
struct Candidate {
  TableOutline::Column& outline;
  std::optional<Type> type;  ///< Nullopt for a date.
};

}  // namespace

void SuggestRules(const TableSides& table, TableOutline& outline) {
  const TablePlan& plan = table.plan;
  if (!plan.create || table.source.dialect().traits().family == table.dest.dialect().traits().family) return;
  Scope read{.table = plan.source.table, .alias = plan.source.alias, .filter = plan.source.filter};
  std::vector<Candidate> candidates;
  for (std::size_t i = 0; i < plan.masks.size(); ++i) {
    const Column& column = plan.source.columns[i];
    const auto [from, to] = BetterType(column);
    Candidate candidate{outline.columns[i]};
    const TypeRequest request{to, column.labels, "enum"};
    if (!to.empty() && TryExecute([&] { candidate.type = table.dest.main().catalog().DescribeType(request).type; })) {
      candidate.outline.rule_from = from;
      candidate.outline.rule_to = to;
      candidate.outline.fits_rule = false;
    }
    const bool loses_zeros =
        column.type.has_zero_dates && !plan.dest.columns[i].type.has_zero_dates && !plan.dest.columns[i].type.dynamic;
    if (candidate.type && candidate.type->name != plan.dest.columns[i].type.name) {
      candidate.outline.rule_from = from;
      candidate.outline.rule_to = to;
      candidate.type->dynamic = false;
    } else if (!loses_zeros) {
      continue;
    }
    outline.has_zero_dates |=
        loses_zeros && column.default_value && IsZeroDate(column.default_value->literal.value_or(""));
    candidates.push_back(candidate);
    read.columns.push_back(column);
  }
  if (candidates.empty()) return;

  Buffer scratch;
  LosslessCast cast;
  ReadRows(table.source, read, "", [&](RowBatch& batch) {
    for (Row row : batch) {
      for (std::size_t i = 0; i < candidates.size(); ++i) {
        const Column& column = read.columns[i];
        Value value = table.source.dialect().Decode(row.Take(), column.type, scratch);
        if (value.kind == Kind::kNull) continue;
        const bool is_label = column.labels.empty() || column.is_set || Contains(column.labels, value.bytes);
        if (!candidates[i].type) {
          outline.has_zero_dates |= value.kind == Kind::kText && IsZeroDate(value.bytes);
        } else if (!is_label || !cast.Fit(value, *candidates[i].type)) {
          candidates[i].outline.fits_rule = false;
        }
      }
    }
  });
}

}  // namespace dbsync::schema
