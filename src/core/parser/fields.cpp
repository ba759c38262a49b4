#include "core/parser/fields.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"

namespace dbsync::parser {

Fields::Fields(const Node& node, std::string_view shorthand)
    : node_(node),
      shorthand_(node.kind == Node::Kind::kMap || node.IsNull() ? "" : shorthand),
      absent_{.file = node.file, .line = node.line} {}

const Node* Fields::Find(std::string_view name) {
  if (std::ranges::find(known_, name) == known_.end()) known_.push_back(name);
  if (!shorthand_.empty()) return name == shorthand_ ? &node_ : nullptr;
  const std::string folded = FoldKey(name);
  const Node* found = nullptr;
  for (const Node& entry : node_.Entries()) {
    if (FoldKey(entry.key) != folded) continue;
    if (found != nullptr) {
      entry.Fail(fmt::format("duplicate key: line {} gives it as '{}'", found->line, found->key),
                 "Remove one of them.");
    }
    found = &entry;
  }
  return found;
}

const Node* Fields::Get(std::string_view name) {
  const Node* value = Find(name);
  return value == nullptr || value->IsNull() ? nullptr : value;
}

const Node* Fields::GetText(std::string_view name) {
  const Node* value = Get(name);
  return value == nullptr || value->Text().empty() ? nullptr : value;
}

Fields& Fields::Section(std::string_view name, std::string_view shorthand) {
  for (auto& [key, section] : children_) {
    if (key == name) return section;
  }
  const Node* value = Find(name);
  return children_.emplace_back(name, Fields(value == nullptr ? absent_ : *value, shorthand)).second;
}

Fields& Fields::Item(const Node& item, std::string_view shorthand) {
  return children_.emplace_back("", Fields(item, shorthand)).second;
}

std::vector<std::string_view> Fields::Given() {
  std::vector<std::string_view> given = known_;
  std::erase_if(given, [&](std::string_view name) { return Find(name) == nullptr; });
  return given;
}

void Fields::Finish(std::vector<std::string>* warnings) const {
  constexpr std::size_t kMostWarnings = 100;
  if (!shorthand_.empty()) return;
  for (const Node& entry : node_.Entries()) {
    const std::string folded = FoldKey(entry.key);
    if (std::ranges::any_of(known_, [&](auto name) { return FoldKey(name) == folded; })) continue;
    const std::string cause = IsSafeToShow(entry.key)
                                  ? fmt::format("{}: unknown key '{}'; did you mean '{}'?", entry.Place(), entry.key,
                                                text::Nearest(folded, known_))
                                  : entry.Place() + ": unknown key; does a URL with a comma need quotes?";
    if (warnings == nullptr) {
      throw Error(ErrorKind::kContract, cause, fmt::format("The keys here are {}.", fmt::join(known_, ", ")));
    }
    if (warnings->size() < kMostWarnings) warnings->push_back(cause + " It is ignored.");
  }
  for (const auto& child : children_) child.second.Finish(warnings);
}

std::string FoldKey(std::string_view key) {
  std::string folded = text::Lower(key);
  std::erase_if(folded, [](char c) { return c == '_' || c == '-'; });
  return folded;
}

}  // namespace dbsync::parser
