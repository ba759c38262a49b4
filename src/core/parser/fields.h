#pragma once

#include <functional>
#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "core/parser/node.h"

namespace dbsync::parser {

/// Reads a map whose keys match whatever their case and underscores. The keys that are asked for are the known
/// ones, so no list of them can fall out of step. Names and nodes must outlive it.
class Fields {
 public:
  /// If `node` is not a map, it is short for `{shorthand: node}`; without a shorthand that is an error.
  explicit Fields(const Node& node, std::string_view shorthand = {});

  const Node& node() const { return node_; }

  /// The value of `name`, which may be null; nullptr if the key is absent.
  const Node* Find(std::string_view name);

  /// As `Find`, but a null value counts as absent.
  const Node* Get(std::string_view name);

  /// As `Get` for a scalar, but empty text counts as absent too.
  const Node* GetText(std::string_view name);

  /// If the key is there, sets `target` to `convert(value)`, or to its empty value for a null.
  template <typename Target, typename Convert>
  void Read(std::string_view name, Target& target, Convert convert) {
    if (const Node* value = Find(name)) target = value->IsNull() ? Target{} : Target(std::invoke(convert, *value));
  }

  /// The map under `name`, empty if there is none. Asking again gives the same object.
  Fields& Section(std::string_view name, std::string_view shorthand = {});

  /// Reads a map in one of this map's lists.
  Fields& Item(const Node& item, std::string_view shorthand = {});

  /// The keys that were asked for and are there, spelled as they were asked for.
  std::vector<std::string_view> Given();

  /// Throws for the first key, here or below, that was never read. With `warnings` it adds a line for each instead.
  void Finish(std::vector<std::string>* warnings) const;

 private:
  const Node& node_;
  std::string_view shorthand_;  // Empty unless it is in use.
  Node absent_;                 // Stands in for a section that is not there.
  std::vector<std::string_view> known_;
  std::list<std::pair<std::string_view, Fields>> children_;
};

/// `key` in lower case, without underscores and hyphens.
std::string FoldKey(std::string_view key);

}  // namespace dbsync::parser
