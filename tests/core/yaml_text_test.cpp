#include <gmock/gmock.h>

#include "core/contract_parser.h"
#include "core/text.h"
#include "refusal.h"

namespace dbsync {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kSides = "source: sqlite:a\ndest: sqlite:b\n";
constexpr const char* kJson =
    "{\n\t\"source\":\"sqlite:\\/a\",\n\t\"dest\":\"sqlite:b\",\"table\":\"\\ud83d\\ude00\"\n}";

TableSpec Parse(const std::string& text) {
  const ContractOrigin origin{.name = "c", .trusted = true, .environment = [](const std::string&) { return "x"; }};
  return ParseContract(text, origin).tables.at(0);
}

std::string WithSides(const std::string& keys) { return kSides + keys; }

std::string Utf16(const std::string& ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

TEST(ContractText, MayHaveAnyLineEnds) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    const auto saved = [end](const std::string& keys) { return text::ReplaceAll(WithSides(keys), "\n", end); };
    EXPECT_EQ(Parse(saved("\n# Only these.\nwhere: |\n  a\n\n  or b\n")).where, "a\n\nor b");
    EXPECT_THAT(Refusal([&] { Parse(saved("\nmode: all\n")); }), HasSubstr("c:4: mode"));
    EXPECT_THAT(Refusal([&] { Parse(saved("chunk:\n\tsize: 1\n")); }),
                HasSubstr("c:4: the line is indented with a tab"));
  }
}

TEST(ContractText, MayStartWithAByteOrderMark) {
  EXPECT_EQ(Parse("\uFEFF---\r\nsource: sqlite:a\r\ndest: sqlite:b\r\ntable: 😀\r\n---\r\n").table, "😀");
  EXPECT_EQ(Parse(std::string("\uFEFF") + kJson).table, "😀");
}

TEST(ContractText, MayBeJsonWithTabsAndSurrogatePairs) { EXPECT_EQ(Parse(kJson).table, "😀"); }

TEST(ContractText, IsReadAndCheckedAlikeInUtf16) {
  EXPECT_EQ(Parse(Utf16(WithSides("table: ")) + std::string("\x3D\xD8\x00\xDE", 4)).table, "😀");
  EXPECT_EQ(Parse(Utf16(kJson)).table, "😀");
  EXPECT_THAT(Parse(Utf16(WithSides("columns: [${X}]"))).columns, ElementsAre("x"));
  EXPECT_THAT(Refusal([] { Parse(Utf16(WithSides("chunk:\n\tsize: 1"))); }), HasSubstr("indented with a tab"));
  EXPECT_THAT(Refusal([] { Parse(Utf16(WithSides("where: id < 1")) + "0"); }), HasSubstr("not valid UTF-16"));
}

TEST(ContractText, NeedsNoQuotesForVariablesAndPatternsInBrackets) {
  EXPECT_THAT(Parse(WithSides("columns: [${X}, log_?]")).columns, ElementsAre("x", "log_?"));
}

TEST(ContractText, IsRefusedIfAQuoteIsNeverClosed) {
  for (const char* keys : {"where: \"a\nmode: upsert\n", "where: 'a\r\nmode: upsert\r\n"})
    EXPECT_THAT(Refusal([keys] { Parse(WithSides(keys)); }), HasSubstr("a quote is never closed"));
}

}  // namespace
}  // namespace dbsync
