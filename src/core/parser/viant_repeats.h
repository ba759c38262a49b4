#pragma once

#include <string>
#include <vector>

#include "core/parser/node.h"

namespace dbsync::parser {

/// Leaves one of each key that a map repeats, as viant/dbsync does, and adds a notice for it. The last value wins,
/// but in JSON two maps are merged. dbsync's own keys stay repeated, since no contract of that tool relies on them.
void SettleViantRepeats(Node& node, bool is_json, std::vector<std::string>& notices);

}  // namespace dbsync::parser
