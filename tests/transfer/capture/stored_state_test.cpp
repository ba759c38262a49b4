#include "transfer/capture/stored_state.h"

#include <gtest/gtest.h>

namespace dbsync::capture {
namespace {

BucketState Example() {
  BucketState entry{{"source's mark", BucketChecksums(4, true)}, {"", BucketChecksums(4, false)}, 120};
  entry.source.checksums.Set(1, {7, ~std::uint64_t{0}});
  entry.dest.checksums.Set(3, {9, 0});
  return entry;
}

TEST(BucketState, ReadsBackAsItWasWritten) {
  const auto entry = BucketState::Decode(Example().Encode());
  ASSERT_TRUE(entry);
  EXPECT_EQ(entry->row_bytes, 120U);
  EXPECT_EQ(entry->source.mark, "source's mark");
  EXPECT_EQ(entry->source.checksums[1], Example().source.checksums[1]);
  EXPECT_EQ(entry->dest.checksums[3], Example().dest.checksums[3]);
}

TEST(BucketState, KeepsTheBookmarkOfACheckpoint) {
  BucketState checkpoint = Example();
  checkpoint.position = {"first", "", "third"};
  EXPECT_EQ(BucketState::Decode(checkpoint.Encode()).value().position, checkpoint.position);
  EXPECT_TRUE(BucketState::Decode(Example().Encode()).value().position.empty());
}

TEST(BucketState, IsRefusedIfCutOrExtended) {
  const std::string bytes = Example().Encode();
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(BucketState::Decode(bytes.substr(0, size))) << size;
  EXPECT_FALSE(BucketState::Decode(bytes + "x"));
}

}  // namespace
}  // namespace dbsync::capture
