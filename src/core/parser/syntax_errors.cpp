#include "core/parser/syntax_errors.h"

#include <fmt/format.h>
#include <yaml-cpp/exceptions.h>

#include <algorithm>

#include "core/parser/yaml_text.h"
#include "core/text.h"

namespace dbsync::parser {
namespace {

/// Calls `check` with each line that is neither blank nor a comment, and its place.
template <typename Check>
void ForEachLine(std::string_view yaml, std::string_view file, const Check& check) {
  Node place{.file = file};
  for (const std::string_view line : text::Split(yaml, '\n')) {
    if (const std::string_view content = text::Trim(line); !content.empty() && !content.starts_with('#'))
      check(line, place);
    ++place.line;
  }
}

[[noreturn]] void RefuseTab(const Node& place) {
  place.Fail("the line is indented with a tab, which YAML forbids", "Indent with spaces.");
}

}  // namespace

void RefuseSyntax(std::string_view yaml, std::string_view problem, const Node& place) {
  ForEachLine(yaml, place.file, [is_json = IsJson(yaml)](std::string_view line, const Node& here) {
    const std::string_view content = text::Trim(line);
    if (!is_json && line.find('\t') < line.find_first_not_of(" \t")) RefuseTab(here);
    if (content.starts_with("```")) here.Fail("this line is a Markdown code fence", "Remove it, and the closing one.");
    if (content.starts_with("//")) here.Fail("// does not start a comment here", "Start it with #, or remove it.");
    if (content.starts_with("\u00A0") || content.find(":\u00A0") != std::string_view::npos) {
      here.Fail("the line has a no-break space, as text from a web page may", "Type a plain space in its place.");
    }
  });
  // The last line is the one that PrepareYaml adds.
  const auto lines = static_cast<int>(std::ranges::count(yaml, '\n'));
  const Node within{.file = place.file, .line = std::clamp(place.line, 1, lines)};
  if (problem == YAML::ErrorMsg::EOF_IN_SCALAR) within.Fail("a quote is never closed");
  within.Fail(fmt::format("not valid YAML or JSON: {}", text::IsUtf8(problem) ? problem : "unknown escape"),
              "Check the indentation and brackets, and quote values that start with * or hold a colon and a space.");
}

void RefuseLeadingTabs(std::string_view yaml, std::string_view file) {
  if (IsJson(yaml)) return;
  ForEachLine(yaml, file, [](std::string_view line, const Node& place) {
    if (line.starts_with('\t')) RefuseTab(place);
  });
}

}  // namespace dbsync::parser
