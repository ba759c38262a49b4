#include "transfer/model/change_set.h"

namespace dbsync::inline model {

ChangeSet::ChangeSet(const Scope& dest, SpillSpace& space)
    : dest_(dest), inserts_(space), updates_(space), deletes_(space), changed_(dest.columns.size()) {
  const auto watch = [&](const std::vector<std::string>& columns) { watched_.try_emplace(Positions(columns), space); };
  watch({});
  watch(UniqueColumns());
  for (const ForeignKey& key : dest.table.referrers) {
    if (key.ActsOnUpdate()) watch(key.parent_columns);
  }
  for (const ForeignKey& key : dest.table.foreign_keys) {
    if (key.Acts()) watch(key.columns);
  }
}

void ChangeSet::Add(const RowChange& change) {
  const auto& [old_row, new_row, changed] = change;
  const std::lock_guard lock(mutex_);
  if (!old_row) return inserts_.Add(*new_row);
  if (!new_row) return deletes_.Add(dest_.key_size > 0 ? old_row->Prefix(dest_.key_size) : *old_row);
  updates_.Add(*new_row);
  for (auto& [columns, keys] : watched_) {
    if (std::ranges::any_of(columns, [&](std::size_t column) { return change.changed[column]; }))
      keys.Add(new_row->Prefix(dest_.key_size));
  }
  for (std::size_t i = 0; i < changed.size(); ++i) {
    if (changed[i]) changed_[i] = true;
  }
}

void ChangeSet::Seal(Hints hints) {
  hints_ = std::move(hints);
  for (Spool* spool : {&inserts_, &updates_, &deletes_}) spool->Flush();
  for (auto& [columns, keys] : watched_) keys.Flush();
}

std::vector<std::string> ChangeSet::UniqueColumns() const {
  std::vector<std::string> names;
  for (const Index& index : dest_.table.indexes) {
    for (const Index::Part& part : index.parts) {
      if (index.unique) names.push_back(part.column);
    }
  }
  return names;
}

std::set<std::size_t> ChangeSet::Positions(const std::vector<std::string>& columns) const {
  std::set<std::size_t> positions;
  for (const std::string& name : dest_.table.WithInputs(columns)) {
    // An update leaves the key as it is.
    const auto position = FindColumn(dest_.columns, name);
    if (position && *position >= dest_.key_size) positions.insert(*position);
  }
  return positions;
}

const Spool& ChangeSet::KeysChanging(const std::vector<std::string>& columns) const {
  const auto found = watched_.find(Positions(columns));
  return found == watched_.end() ? watched_.at({}) : found->second;
}

bool ChangeSet::Changes(const std::vector<std::string>& columns) const {
  return std::ranges::any_of(Positions(columns), [&](std::size_t position) { return changed_[position]; });
}

}  // namespace dbsync::inline model
