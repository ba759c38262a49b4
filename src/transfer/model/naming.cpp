#include "transfer/model/naming.h"

#include <cctype>
#include "core/digest.h"
#include "core/strings.h"
#include "transfer/model/text.h"

namespace dbsync::inline model {
namespace {

bool IsUpper(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool IsLower(char letter) { return letter >= 'a' && letter <= 'z'; }

/// A word starts at a capital after a small letter or a digit, and at the last capital of several: HTTPCode, userID.
std::string SnakeCase(const std::string& name) {
  std::string snake;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char before = i == 0 ? '_' : name[i - 1];
    const bool is_plural = name[i + 1] == 's' && !IsLower(name.c_str()[i + 2]);  // IDs
    const bool ends_acronym = IsUpper(before) && IsLower(name[i + 1]) && !is_plural;
    if (IsUpper(name[i]) && (IsLower(before) || std::isdigit(static_cast<unsigned char>(before)) != 0 || ends_acronym))
      snake += '_';
    snake += name[i] == ' ' || name[i] == '-' ? '_' : name[i];
  }
  return Lower(snake);
}

std::string Cut(std::string name, NameLimit limit) {
  while ((limit.bytes > 0 && name.size() > limit.bytes) ||
         (limit.characters > 0 && CountCharacters(name) > limit.characters)) {
    while (name.size() > 1 && CountCharacters({&name.back(), 1}) == 0) name.pop_back();
    name.pop_back();
  }
  return name;
}

}  // namespace

std::string Restyle(const std::string& name, NameStyle style, NameLimit limit) {
  return Cut(style == NameStyle::kKeep ? name : style == NameStyle::kLower ? Lower(name) : SnakeCase(name), limit);
}

std::string Shorten(const std::string& name, NameLimit limit) {
  if (Cut(name, limit) == name) return name;
  const std::string end = "_" + Signature(name).substr(0, 8);
  const auto less = [&](std::size_t most) { return most == 0 ? 0 : most - end.size(); };
  return Cut(name, {less(limit.bytes), less(limit.characters)}) + end;
}

}  // namespace dbsync::inline model
