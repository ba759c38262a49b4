#pragma once

#include <string_view>

#include "core/parser/node.h"

namespace dbsync::parser {

/// Throws for `yaml`, in which yaml-cpp found `problem` at `place`. It often fails some lines after the mistake,
/// with a message that does not name it, so the usual mistakes are looked for first.
[[noreturn]] void RefuseSyntax(std::string_view yaml, std::string_view problem, const Node& place);

/// Throws if a line starts with a tab. yaml-cpp takes that for no indentation, and so silently moves keys.
void RefuseLeadingTabs(std::string_view yaml, std::string_view file);

}  // namespace dbsync::parser
