#include "core/parser/yaml_text.h"

#include <fmt/format.h>
#include <iconv.h>

#include <cctype>
#include <charconv>
#include <memory>

#include "core/error.h"
#include "core/text.h"

namespace dbsync::parser {
namespace {

// Unicode's noncharacters, which are set aside for such use, stand in for characters that would end a scalar.
constexpr std::string_view kOpenBrace = "\uFDD0";
constexpr std::string_view kCloseBrace = "\uFDD1";
constexpr std::string_view kQuestionMark = "\uFDD2";

/// Windows PowerShell writes UTF-16, with a byte order mark. yaml-cpp decodes that too, but the steps below and the
/// check for tabs have to read the text first, and yaml-cpp accepts a file that is cut off within a character.
std::string ToUtf8(std::string bytes) {
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) return bytes;
  const std::unique_ptr<void, decltype(&iconv_close)> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
  std::string converted(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = converted.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = converted.size();
  iconv(converter.get(), &in, &in_left, &out, &out_left);
  if (in_left != 0) throw Error(ErrorKind::kContract, "the text is not valid UTF-16", "Save it as UTF-8.");
  converted.resize(converted.size() - out_left);
  return converted;
}

/// The value of the `\uXXXX` that starts `text`, or 0.
unsigned EscapedUnit(std::string_view text) {
  unsigned unit = 0;
  if (text.size() >= 6 && text.starts_with("\\u")) std::from_chars(text.data() + 2, text.data() + 6, unit, 16);
  return unit;
}

/// JSON escapes a character past U+FFFF as two surrogates, which yaml-cpp refuses; YAML writes one number. A JSON
/// library would read them, but gives no line numbers for messages.
std::string JoinSurrogates(std::string_view json) {
  std::string joined;
  while (!json.empty()) {
    const unsigned high = EscapedUnit(json) - 0xD800;
    const unsigned low = high < 0x400 ? EscapedUnit(json.substr(6)) - 0xDC00 : 0x400;
    const std::size_t length = low < 0x400 ? 12 : (json.starts_with("\\\\") ? 2 : 1);
    joined +=
        low < 0x400 ? fmt::format("\\U{:08X}", 0x10000 + (high << 10U) + low) : std::string(json.substr(0, length));
    json.remove_prefix(length);
  }
  return joined;
}

/// Lets `[${NAME}]`, `[log_?]` and `{url: postgres://db/shop?sslmode=require}` do without quotes. Within brackets,
/// yaml-cpp ends a plain scalar at a brace, as YAML says, and at a question mark, which is its own fault.
std::string HideIndicators(std::string_view yaml) {
  std::string hidden;
  std::size_t close = 0;  // Where the latest "${" ends.
  bool in_reference = false;
  for (std::size_t i = 0; i < yaml.size(); ++i) {
    const char before = i == 0 ? '\n' : yaml[i - 1];
    if (yaml[i] == '{' && before == '$' && i > close) {
      close = yaml.find_first_of("}\"'\n", i);
      in_reference = close != std::string_view::npos && yaml[close] == '}';
      hidden += in_reference ? kOpenBrace : "{";
    } else if (in_reference && i == close) {
      hidden += kCloseBrace;
    } else if (yaml[i] == '?' && std::isspace(static_cast<unsigned char>(before)) == 0) {
      hidden += kQuestionMark;
    } else {
      hidden += yaml[i];
    }
  }
  return hidden;
}

}  // namespace

bool IsJson(std::string_view yaml) { return text::Trim(yaml).starts_with('{'); }

std::string PrepareYaml(std::string_view bytes) {
  std::string yaml = ToUtf8(std::string(bytes));
  // yaml-cpp skips the mark, but it would hide the first character from `IsJson`.
  if (yaml.starts_with("\uFEFF")) yaml.erase(0, 3);
  // yaml-cpp reads CRLF, but takes a lone CR for text: it ends up in a value, or lets a comment swallow the next key.
  for (std::size_t i = 0; i < yaml.size(); ++i) {
    if (yaml[i] == '\r' && yaml[i + 1] != '\n') yaml[i] = '\n';
  }
  if (IsJson(yaml)) yaml = JoinSurrogates(yaml);
  // If the text ends with a line break, yaml-cpp lets a quote that is never closed swallow all the keys after it.
  return HideIndicators(yaml) + "\n#";
}

std::string RestoreScalar(std::string_view scalar) {
  return text::ReplaceAll(text::ReplaceAll(text::ReplaceAll(scalar, kOpenBrace, "{"), kCloseBrace, "}"), kQuestionMark,
                          "?");
}

}  // namespace dbsync::parser
