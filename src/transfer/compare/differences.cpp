#include "transfer/compare/differences.h"

#include "transfer/support/strings.h"
#include "transfer/values/text.h"

namespace dbsync {

Differences::Differences(const TablePlan& plan, const RunContext& context)
    : plan_(plan),
      context_(context),
      inserts_(context.space),
      updates_(context.space),
      deletes_(context.space),
      movers_(context.space),
      changed_(plan.masks.size()),
      showing_(context.options.on_difference != nullptr) {
  for (const Index& index : plan.dest.table.indexes) {
    for (const Index::Part& part : index.parts) {
      const auto position = plan.dest.Position(part.column);
      if (index.unique && position) unique_columns_.push_back(*position);
    }
  }
}

void Differences::Add(std::optional<Row> old_row, std::optional<Row> new_row, const std::vector<bool>& changed) {
  const std::lock_guard lock(mutex_);
  if (context_.options.dry_run) return showing_ ? Show(old_row, new_row, changed) : void();
  if (!old_row) return inserts_.Add(*new_row);
  if (!new_row) return deletes_.Add(plan_.key_size() > 0 ? old_row->Prefix(plan_.key_size()) : *old_row);
  updates_.Add(*new_row);
  if (Any(unique_columns_, [&](std::size_t column) { return changed[column]; }))
    movers_.Add(new_row->Prefix(plan_.key_size()));
  for (std::size_t i = 0; i < changed.size(); ++i) {
    if (changed[i]) changed_[i] = true;
  }
}

void Differences::Show(std::optional<Row> old_row, std::optional<Row> new_row, const std::vector<bool>& changed) {
  using Action = Difference::Kind;
  Difference difference{.kind = !old_row   ? Action::kInsert
                                : !new_row ? Action::kDelete
                                           : Action::kUpdate,
                        .table = plan_.label};
  Buffer scratch;
  for (const Column& column : plan_.dest.columns) {
    const std::size_t position = difference.cells.size();
    const auto next = [&](std::optional<Row>& row) {
      return row ? Printable(context_.dest.dialect().Decode(row->Take(), column.type, scratch)) : std::nullopt;
    };
    Difference::Cell& cell = difference.cells.emplace_back(
        Difference::Cell{column.name, position < plan_.key_size(),
                         difference.kind != Action::kUpdate || changed[position], next(old_row), next(new_row)});
    // The destination may hold clear values from before the mask.
    if (plan_.masks[position] != nullptr && cell.old_value) cell.old_value = cell.changed ? "(masked)" : cell.new_value;
  }
  const std::lock_guard lock(context_.listener);
  showing_ = context_.options.on_difference(difference);
}

void Differences::Expect(std::uint64_t rows) {
  const std::lock_guard lock(mutex_);
  if (context_.options.dry_run || rows <= expected_) return;
  context_.meter.Correct(WritingWork(rows - std::exchange(expected_, rows)));
}

double Differences::WritingWork(std::uint64_t rows) {
  constexpr double kRowsPerSecond = 1.2e5;
  return static_cast<double>(rows) / kRowsPerSecond;
}

void Differences::Close() {
  for (Spool* spool : {&inserts_, &updates_, &deletes_, &movers_}) spool->Flush();
}

bool Differences::Changes(const std::vector<std::string>& columns) const {
  return Any(columns, [&](const std::string& name) {
    const auto position = plan_.dest.Position(name);
    return position && changed_[*position];
  });
}

}  // namespace dbsync
