#include "transfer/compare/ledger_entry.h"

#include <gtest/gtest.h>

namespace dbsync {
namespace {

LedgerEntry Example() {
  LedgerEntry entry{{"source's mark", Tally(4, true)}, {"", Tally(4, false)}, 120};
  entry.source.tally.Set(1, {7, ~std::uint64_t{0}});
  entry.dest.tally.Set(3, {9, 0});
  return entry;
}

TEST(LedgerEntry, ReadsBackAsItWasWritten) {
  const auto entry = LedgerEntry::Decode(Example().Encode());
  ASSERT_TRUE(entry);
  EXPECT_EQ(entry->row_bytes, 120U);
  EXPECT_EQ(entry->source.mark, "source's mark");
  EXPECT_EQ(entry->source.tally[1], Example().source.tally[1]);
  EXPECT_EQ(entry->dest.tally[3], Example().dest.tally[3]);
}

TEST(LedgerEntry, KeepsTheBookmarkOfACheckpoint) {
  LedgerEntry checkpoint = Example();
  checkpoint.bookmark = {"first", "", "third"};
  EXPECT_EQ(LedgerEntry::Decode(checkpoint.Encode()).value().bookmark, checkpoint.bookmark);
  EXPECT_TRUE(LedgerEntry::Decode(Example().Encode()).value().bookmark.empty());
}

TEST(LedgerEntry, IsRefusedIfCutOrExtended) {
  const std::string bytes = Example().Encode();
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(LedgerEntry::Decode(bytes.substr(0, size))) << size;
  EXPECT_FALSE(LedgerEntry::Decode(bytes + "x"));
}

}  // namespace
}  // namespace dbsync
