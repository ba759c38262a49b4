#include <gmock/gmock.h>

#include <cstdlib>

#include "../core/refusal.h"
#include "cli/serve.h"

namespace dbsync::cli {
namespace {

using Arguments = std::vector<std::string>;

TEST(ViantFlags, MeanServeWithItsDefaults) {
  unsetenv("DBSYNC_TOKEN");
  EXPECT_EQ(RouteViantFlags({"-debug=false"}),
            (Arguments{"serve", "--contracts", "cron", "--listen", "127.0.0.1:8080", "--history", "10"}));
}

TEST(ViantFlags, TakeOneDashOrTwoAndMixWithOurs) {
  setenv("DBSYNC_TOKEN", "secret", 1);
  EXPECT_EQ(RouteViantFlags({"--workers", "2", "-url=file:///etc/cron", "--port", "1", "-urlRefresh", "9", "-debug"}),
            (Arguments{"serve", "--workers", "2", "--verbose", "--contracts", "/etc/cron", "--listen", ":1",
                       "--history", "10"}));
  unsetenv("DBSYNC_TOKEN");
}

TEST(ViantFlags, LeaveOtherCommandsAlone) {
  for (const Arguments& arguments : {Arguments{}, Arguments{"--help"}, Arguments{"run", "--debug"}}) {
    EXPECT_EQ(RouteViantFlags(arguments), arguments);
  }
}

TEST(ViantFlags, RefuseRemoteFoldersAndMissingValues) {
  EXPECT_THAT(Refusal([] { RouteViantFlags({"--url", "gs://bucket/cron"}); }), testing::HasSubstr("gs://"));
  EXPECT_THAT(Refusal([] { RouteViantFlags({"--port"}); }), testing::HasSubstr("needs a value"));
}

}  // namespace
}  // namespace dbsync::cli
