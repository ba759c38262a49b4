#include "core/blocking_call.h"

#include <gtest/gtest.h>

#include <latch>
#include <thread>

#include "cause_of.h"

namespace dbsync {
namespace {

using std::chrono::milliseconds;

TEST(Abandonable, GivesTheCallsResultOrItsError) {
  EXPECT_EQ(Abandonable({}, [] { return 7; }), 7);
  EXPECT_EQ(CauseOf([] { RunAbandonable([] { throw Error(ErrorKind::kData, "refused"); }, {}); }), "refused");
}

TEST(Abandonable, ReturnsOnAStopAndJoinsTheThreadOnceTheCallEnds) {
  std::stop_source stop;
  std::latch released(1);
  const auto blocks = [&] {
    stop.request_stop();
    released.wait();
  };
  EXPECT_EQ(CauseOf([&] { RunAbandonable(blocks, stop.get_token()); }), "the run was cancelled");
  EXPECT_FALSE(JoinAbandonedCalls(milliseconds(1)));
  released.count_down();
  EXPECT_TRUE(JoinAbandonedCalls(milliseconds(60'000)));
}

TEST(AbandonableDeathTest, AProcessDoesNotExitUnderAnAbandonedCall) {
  const auto exit_early = [] {
    const auto slow = [] {
      std::this_thread::sleep_for(milliseconds(50));
      std::fputs("the call has ended", stderr);
    };
    RunAbandonable(slow, {}, milliseconds(0));
    std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  };
  EXPECT_EXIT(exit_early(), testing::ExitedWithCode(0), "the call has ended");
}

}  // namespace
}  // namespace dbsync
