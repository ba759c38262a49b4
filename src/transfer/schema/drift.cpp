#include "transfer/schema/drift.h"

#include <fmt/format.h>

#include <set>

#include "transfer/plan/names.h"

namespace dbsync {

void NoteDrift(TablePlan& plan) {
  std::set<std::string_view> synced;
  for (const Column& column : plan.dest.columns) synced.insert(column.name);
  for (const Column& column : plan.dest.table.columns) {
    if (synced.contains(column.name) || column.generated) continue;
    if (!FindColumn(plan.source.table.columns, column.name)) {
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

}  // namespace dbsync
