#include "transfer/capture/differences.h"

#include "core/strings.h"
#include "transfer/model/text.h"
#include "transfer/plan/names.h"

namespace dbsync {

Differences::Differences(const TablePlan& plan, const RunContext& context)
    : plan_(plan),
      context_(context),
      inserts_(context.space),
      updates_(context.space),
      deletes_(context.space),
      changed_(plan.masks.size()),
      showing_(context.options.on_difference != nullptr) {
  const Table& table = plan.dest.table;
  Watch({});
  Watch(UniqueColumns());
  for (const ForeignKey& key : table.referrers) {
    if (key.ActsOnUpdate()) Watch(key.parent_columns);
  }
  for (const ForeignKey& key : table.foreign_keys) {
    if (key.Acts()) Watch(key.columns);
  }
}

std::vector<std::string> Differences::UniqueColumns() const {
  std::vector<std::string> names;
  for (const Index& index : plan_.dest.table.indexes) {
    for (const Index::Part& part : index.parts) {
      if (index.unique) names.push_back(part.column);
    }
  }
  return names;
}

std::set<std::size_t> Differences::Positions(const std::vector<std::string>& columns) const {
  std::set<std::size_t> positions;
  for (const std::string& name : plan_.dest.table.WithInputs(columns)) {
    // An update leaves the key as it is.
    const auto position = FindColumn(plan_.dest.columns, name);
    if (position && *position >= plan_.key_size()) positions.insert(*position);
  }
  return positions;
}

void Differences::Watch(const std::vector<std::string>& columns) {
  watched_.try_emplace(Positions(columns), context_.space);
}

const Spool& Differences::KeysChanging(const std::vector<std::string>& columns) const {
  const auto found = watched_.find(Positions(columns));
  return found == watched_.end() ? watched_.at({}) : found->second;
}

void Differences::Add(std::optional<Row> old_row, std::optional<Row> new_row, const std::vector<bool>& changed) {
  const std::lock_guard lock(mutex_);
  if (context_.options.dry_run) return showing_ ? Show(old_row, new_row, changed) : void();
  if (!old_row) return inserts_.Add(*new_row);
  if (!new_row) return deletes_.Add(plan_.key_size() > 0 ? old_row->Prefix(plan_.key_size()) : *old_row);
  updates_.Add(*new_row);
  for (auto& [columns, keys] : watched_) {
    if (std::ranges::any_of(columns, [&](std::size_t column) { return changed[column]; }))
      keys.Add(new_row->Prefix(plan_.key_size()));
  }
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
  for (Spool* spool : {&inserts_, &updates_, &deletes_}) spool->Flush();
  for (auto& [columns, keys] : watched_) keys.Flush();
}

bool Differences::Changes(const std::vector<std::string>& columns) const {
  return std::ranges::any_of(Positions(columns), [&](std::size_t position) { return changed_[position]; });
}

}  // namespace dbsync
