#include "core/parser/viant_repeats.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/parser/fields.h"
#include "core/text.h"

namespace dbsync::parser {
namespace {

/// Those of dbsync's keys that guard rows or values.
bool IsOwnKey(const Node& entry) {
  constexpr std::array kKeys{"tables",    "exclude", "excludecolumns", "where",      "destwhere",        "mode",
                             "transform", "mask",    "cascades",       "maxdeletes", "allowemptysource", "cursor"};
  return std::ranges::find(kKeys, FoldKey(entry.key)) != kKeys.end();
}

/// Returns what became of the earlier value.
std::string_view Replace(Node& earlier, Node later, bool is_json) {
  if (is_json && earlier.kind == Node::Kind::kMap && later.kind == Node::Kind::kMap) {
    std::move(later.children.begin(), later.children.end(), std::back_inserter(earlier.children));
    return "the two are merged";
  }
  if (is_json && earlier.kind == Node::Kind::kScalar && later.IsNull()) return "this null is ignored";
  earlier = std::move(later);
  return "that value is ignored";
}

}  // namespace

void SettleViantRepeats(Node& node, bool is_json, std::vector<std::string>& notices) {
  constexpr std::size_t kMostNotices = 100;
  const bool has_names = node.kind == Node::Kind::kMap && FoldKey(node.key) == "criteria";
  std::map<std::string, std::size_t> places;
  for (Node& child : std::exchange(node.children, {})) {
    const auto [place, is_new] = places.emplace(has_names ? child.key : text::Lower(child.key), node.children.size());
    if (is_new || node.kind != Node::Kind::kMap || (!has_names && IsOwnKey(child))) {
      node.children.push_back(std::move(child));
      continue;
    }
    if (notices.size() == kMostNotices) child.Fail("too many keys are given twice", "Remove the repeated ones.");
    Node& earlier = node.children[place->second];
    const std::string cause = fmt::format("{}: duplicate key '{}': line {} gives it too", child.Place(),
                                          IsSafeToShow(child.key) ? child.key : "...", earlier.line);
    notices.push_back(fmt::format("{}; as in viant/dbsync, {}", cause, Replace(earlier, std::move(child), is_json)));
  }
  for (Node& child : node.children) {
    if (!IsOwnKey(child)) SettleViantRepeats(child, is_json, notices);
  }
}

}  // namespace dbsync::parser
