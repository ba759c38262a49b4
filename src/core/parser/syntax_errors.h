#pragma once

#include <string_view>

#include "core/parser/node.h"

namespace dbsync::parser {

/// Throws for `yaml`, in which yaml-cpp found `problem` at `place`. It often stumbles some lines after the slip, in
/// words that do not name it, so the usual slips are looked for first.
[[noreturn]] void RefuseSyntax(std::string_view yaml, std::string_view problem, const Node& place);

/// Throws if a line starts with a tab. yaml-cpp takes that for no indentation, and so moves keys without a word.
void RefuseLeadingTabs(std::string_view yaml, std::string_view file);

}  // namespace dbsync::parser
