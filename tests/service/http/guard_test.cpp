#include "service/http/guard.h"

#include <gtest/gtest.h>
#include <unistd.h>

namespace dbsync::service::http {
namespace {

Code Verdict(const std::string& token, std::map<std::string, std::string> headers) {
  return Guard(token).Check({.method = "GET", .headers = std::move(headers)}, false).value_or(Response()).code;
}

TEST(Guard, WithoutATokenTheHostIsLoopback) {
  for (const char* host : {"localhost", "LOCALHOST:8081", "127.0.0.1:1", "127.9.9.9", "[::1]", "[::1]:8081"}) {
    EXPECT_EQ(Verdict("", {{"host", host}}), Code::kOk) << host;
  }
  for (const char* host : {"", "localhost.example", "127.0.0.1.example", "localhost:1@example", "0.0.0.0", "[::]:1"}) {
    EXPECT_EQ(Verdict("", {{"host", host}}), Code::kForbidden) << host;
  }
}

TEST(Guard, WithoutATokenOnlyRootAndTheServersUserChangeAnything) {
  const auto is_refused = [](std::optional<uid_t> user) {
    return Guard("").Check({.method = "POST", .headers = {{"host", "localhost"}}, .user = user}, false).has_value();
  };
  EXPECT_FALSE(is_refused(0));
  EXPECT_FALSE(is_refused(geteuid()));
  EXPECT_TRUE(is_refused(geteuid() + 1));
  EXPECT_TRUE(is_refused(std::nullopt));
}

TEST(Guard, AnOriginIsTheServersOwn) {
  EXPECT_EQ(Verdict("", {{"host", "localhost:1"}, {"origin", "http://localhost:1"}}), Code::kOk);
  for (const char* origin : {"null", "http://localhost:2", "http://localhost:1.example"}) {
    EXPECT_EQ(Verdict("", {{"host", "localhost:1"}, {"origin", origin}}), Code::kForbidden) << origin;
  }
}

TEST(Guard, ThePageWorksBehindAProxyThatChangesTheHost) {
  EXPECT_EQ(Verdict("t", {{"host", "backend"},
                          {"origin", "https://sync.example"},
                          {"sec-fetch-site", "same-origin"},
                          {"authorization", "bearer t"}}),
            Code::kOk);
}

TEST(Guard, TheTokenMatchesWhole) {
  for (const char* header : {"", "Bearer", "Bearer ", "Bearer toke", "Bearer tokens", "Basic token", "token"}) {
    EXPECT_EQ(Verdict("token", {{"authorization", header}}), Code::kUnauthorized) << header;
  }
}

}  // namespace
}  // namespace dbsync::service::http
