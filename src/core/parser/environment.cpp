#include "core/parser/environment.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/parser/fields.h"
#include "core/text.h"

namespace dbsync::parser {
namespace {

constexpr std::string_view kEscapeAdvice = "Write ${NAME} or ${NAME:-default}, and $${ for the two characters ${.";

/// Would an empty variable in this value, after `before`, silently choose other tables, rows or another database?
bool NeedsText(const Node& node, std::string_view before) {
  constexpr std::array kKeys{"table",     "tables", "desttable", "from",          "where",
                             "destwhere", "cursor", "exclude",   "excludecolumns"};
  const std::string key = FoldKey(node.key);
  if (key != "source" && key != "dest" && key != "url") return std::ranges::find(kKeys, key) != kKeys.end();
  const std::string url = text::Lower(before);
  return url.ends_with('/') || url.ends_with('@') || url.ends_with("database=") || url.ends_with("dbname=");
}

/// The value of `NAME` or `NAME:-default`, which follows `before`.
std::string LookUp(std::string_view reference, std::string_view before, const Node& node,
                   const ContractOrigin& origin) {
  const std::size_t split = reference.find(":-");
  const std::string name(reference.substr(0, split));
  if (!text::IsWord(name)) node.Fail("${ is not followed by a variable's name", std::string(kEscapeAdvice));
  const std::optional<std::string> value = origin.environment ? origin.environment(name) : std::nullopt;
  if (split != std::string_view::npos && (!value || value->empty())) return std::string(reference.substr(split + 2));
  if (!value) {
    node.Fail(fmt::format("the environment variable {} is not set", name),
              fmt::format("Set it, or give a default: ${{{}:-default}}.", name));
  }
  if (text::Trim(*value).empty() && NeedsText(node, before)) {
    node.Fail(fmt::format("the value is empty where the environment variable {} stands", name),
              fmt::format("Set it. If it may be empty, write ${{{}:-}}.", name));
  }
  return *value;
}

std::string Expand(const Node& node, const ContractOrigin& origin) {
  std::string expanded;
  std::string_view rest = node.text;
  for (std::size_t start = rest.find("${"); start != std::string_view::npos; start = rest.find("${")) {
    expanded += rest.substr(0, start);
    if (start > 0 && rest[start - 1] == '$') {
      expanded += '{';
      rest.remove_prefix(start + 2);
      continue;
    }
    const std::size_t end = rest.find('}', start);
    if (end == std::string_view::npos) node.Fail("${ is never closed", std::string(kEscapeAdvice));
    expanded += LookUp(rest.substr(start + 2, end - start - 2), expanded, node, origin);
    rest.remove_prefix(end + 1);
  }
  return expanded.append(rest);
}

}  // namespace

void ExpandEnvironment(Node& node, const ContractOrigin& origin) {
  node.text = Expand(node, origin);
  for (Node& child : node.children) ExpandEnvironment(child, origin);
}

}  // namespace dbsync::parser
