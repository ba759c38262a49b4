#pragma once

#include <map>
#include <set>
#include "transfer/ports/session_pool.h"

namespace dbsync::schema {

/// The contract's `types` and `columnTypes`, for the columns of one run.
class TypeRules {
 public:
  /// Both ends of a foreign key get the type that `columnTypes` gives to one. The arguments must outlive it.
  TypeRules(const std::vector<TablePlan>& plans, SessionPool& dest);

  /// Gives `column`, which is how the plan's column at `position` arrives, the type of its rule if it has one.
  void Apply(const TablePlan& plan, std::size_t position, Column& column);

  /// Lets the enums that rules have made for an existing table gain the source's new labels.
  void FollowLabels(TablePlan& plan);

 private:
  /// Empty if there is none.
  std::string RuleFor(const TablePlan& plan, std::size_t position, const Column& column) const;

  Column Describe(const TypeRequest& request);

  /// Named after its column, and numbered if a table or another type has that name.
  Column DescribeEnum(const TablePlan& plan, const Column& column);

  SessionPool& dest_;
  std::set<TableName> taken_;
  std::map<std::pair<const TablePlan*, std::string>, std::string> by_column_;
  std::map<std::string, Column> described_;
};

}  // namespace dbsync::schema
