#include "transfer/model/spool.h"

#include <gtest/gtest.h>

#include "../rows.h"

namespace dbsync {
namespace {

TEST(Spool, GivesItsRowsInOrderWhereverTheyAreKept) {
  for (const std::size_t memory : {0U, 5000U, 1U << 24U}) {
    SpillSpace space(memory);
    Spool spool(space, 256);
    Spool neighbour(space, 256);
    std::vector<std::string> rows;
    for (std::size_t i = 0; i < 500; ++i) {
      rows.push_back(RowOf({std::to_string(i), std::string(i % 100 == 0 ? 200'000 : i % 7, 'x'), std::nullopt}));
      spool.Add(Row(rows.back()));
      neighbour.Add(Row(RowOf({"other"})));
    }
    EXPECT_EQ(spool.size(), rows.size());
    for (int reading = 0; reading < 2; ++reading) {
      std::vector<std::string> read;
      ForEachRow(*spool.Read(), [&](Row row) { read.emplace_back(row.bytes()); });
      EXPECT_TRUE(read == rows) << memory;
    }
  }
}

}  // namespace
}  // namespace dbsync
