#include "transfer/model/naming.h"

#include <gtest/gtest.h>

namespace dbsync {
namespace {

TEST(Restyle, FindsTheWordsOfAName) {
  for (const auto& [name, snake] : {std::pair("InvoiceLine", "invoice_line"),
                                    {"HTTPCode", "http_code"},
                                    {"userID", "user_id"},
                                    {"userIDs", "user_ids"},
                                    {"Unit Price", "unit_price"},
                                    {"Line_Total", "line_total"},
                                    {"utf8Name", "utf8_name"},
                                    {"ALREADY_SNAKE", "already_snake"},
                                    {"", ""}})
    EXPECT_EQ(Restyle(name, NameStyle::kSnake, {}), snake);
  EXPECT_EQ(Restyle("InvoiceLine", NameStyle::kLower, {}), "invoiceline");
}

TEST(Restyle, CutsAtTheEndOfACharacter) {
  EXPECT_EQ(Restyle("aéé", NameStyle::kKeep, {.bytes = 4}), "aé");
  EXPECT_EQ(Restyle("aéé", NameStyle::kKeep, {.characters = 3}), "aéé");
}

TEST(Shorten, KeepsLongNamesApart) {
  const std::string start(70, 'x');
  EXPECT_EQ(Shorten("short", {.bytes = 63}), "short");
  EXPECT_EQ(Shorten(start + "a", {.bytes = 63}).size(), 63);
  EXPECT_NE(Shorten(start + "a", {.bytes = 63}), Shorten(start + "b", {.bytes = 63}));
}

}  // namespace
}  // namespace dbsync
