#include "core/parser/node.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/duration.h"
#include "core/text.h"

namespace dbsync::parser {

std::string Node::Text() const {
  if (IsNull()) Fail("a value is missing", "If the word null is meant, put it in quotes.");
  if (kind != Kind::kScalar) {
    Fail(kind == Kind::kList ? "expected one value, not a list" : "expected one value, not a map",
         "Put text in quotes if it starts with a bracket or holds a colon and a space.");
  }
  return text;
}

std::string Node::Name() const {
  if (Text().empty()) Fail("the value is empty");
  return text;
}

std::vector<std::string> Node::Names() const {
  std::vector<std::string> names;
  for (const Node* item : Items()) names.push_back(item->Name());
  return names;
}

std::string Node::Sql() const {
  const std::string written = Text();
  const std::string sql(text::Trim(written.substr(0, written.find_last_not_of("; \t\n") + 1)));
  // A comment on the last line would swallow what follows.
  const std::string_view last_line = text::Split(sql, '\n').back();
  const bool may_end_in_comment = last_line.find("--") != std::string::npos || last_line.find('#') != std::string::npos;
  return may_end_in_comment ? sql + "\n" : sql;
}

bool Node::Flag() const {
  const std::string word = text::Lower(text::Trim(Text()));
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  Fail("expected true or false");
}

std::int64_t Node::Integer(std::int64_t lowest, std::int64_t highest) const {
  const auto number = text::ToNumber(text::ReplaceAll(text::Trim(Text()), "_", ""));
  if (!number || *number != std::floor(*number) || *number < static_cast<double>(lowest) ||
      *number > static_cast<double>(highest)) {
    const bool is_open =
        highest >= std::numeric_limits<int>::max() && number.value_or(0) <= static_cast<double>(highest);
    Fail(fmt::format("expected a whole number from {} {}", lowest, is_open ? "up" : fmt::format("to {}", highest)));
  }
  return static_cast<std::int64_t>(*number);
}

std::chrono::milliseconds Node::Duration() const {
  const std::string written = Text();
  return WithPlace([&written] { return ParseDuration(written); });
}

std::size_t Node::Choice(std::initializer_list<std::string_view> words) const {
  const auto* found = std::ranges::find(words, text::Lower(text::Trim(Text())));
  if (found == words.end()) {
    Fail(fmt::format("'{}' is not one of {}", text, fmt::join(words, ", ")),
         fmt::format("Did you mean '{}'?", text::Nearest(text, words)));
  }
  return static_cast<std::size_t>(found - words.begin());
}

const std::vector<Node>& Node::Entries() const {
  if (kind != Kind::kMap && !IsNull()) Fail("expected a map, as in {key: value}");
  return children;
}

std::vector<const Node*> Node::Items() const {
  if (kind != Kind::kList) return {this};
  std::vector<const Node*> items;
  items.reserve(children.size());
  for (const Node& child : children) items.push_back(&child);
  return items;
}

std::string Node::Place() const { return fmt::format("{}:{}", file, line); }

void Node::Fail(std::string_view cause, std::string advice) const {
  const std::string label = key.empty() || !IsSafeToShow(key) ? "" : key + ": ";
  throw Error(ErrorKind::kContract, fmt::format("{}: {}{}", Place(), label, cause), std::move(advice));
}

bool IsSafeToShow(std::string_view key) { return key.find_first_of("@=") == std::string_view::npos; }

}  // namespace dbsync::parser
