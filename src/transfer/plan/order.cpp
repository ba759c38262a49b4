#include "transfer/plan/order.h"

#include "core/strings.h"

namespace dbsync::plan {
namespace {

/// Tarjan's strongly connected components, which come out with parents before children.
class Grouper {
 public:
  explicit Grouper(const std::vector<TablePlan>& plans) : nodes_(plans.size()) {
    std::map<TableName, std::size_t> positions;
    for (std::size_t i = 0; i < plans.size(); ++i) positions[plans[i].dest.table.name] = i;
    for (std::size_t i = 0; i < plans.size(); ++i) {
      for (const ForeignKey& key : plans[i].dest.table.foreign_keys) {
        if (positions.contains(key.parent)) nodes_[i].parents.push_back(positions[key.parent]);
      }
    }
  }

  std::vector<TableGroup> Groups() {
    for (std::size_t i = 0; i < nodes_.size(); ++i) Visit(i);
    return std::move(groups_);
  }

 private:
  struct Node {
    std::vector<std::size_t> parents;
    std::size_t reach = 0;  ///< The earliest visit that it leads back to; 0 before its own.
    bool grouped = false;
  };

  void Visit(std::size_t position) {
    Node& node = nodes_[position];
    if (node.reach != 0) return;
    const std::size_t visit = node.reach = ++visits_;
    open_.push_back(position);
    for (const std::size_t parent : node.parents) {
      Visit(parent);
      if (!nodes_[parent].grouped) node.reach = std::min(node.reach, nodes_[parent].reach);
    }
    if (node.reach != visit) return;
    const auto first = std::ranges::find(open_, position);
    TableGroup group{{first, open_.end()}};
    open_.erase(first, open_.end());
    for (const std::size_t member : group.members) nodes_[member].grouped = true;
    group.circular = group.members.size() > 1 || Contains(node.parents, position);
    groups_.push_back(std::move(group));
  }

  std::vector<Node> nodes_;
  std::vector<std::size_t> open_;
  std::size_t visits_ = 0;
  std::vector<TableGroup> groups_;
};

}  // namespace

std::vector<TableGroup> OrderTables(const std::vector<TablePlan>& plans) { return Grouper(plans).Groups(); }

}  // namespace dbsync::plan
