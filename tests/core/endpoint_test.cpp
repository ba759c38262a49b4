#include "core/endpoint.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "refusal.h"

namespace dbsync {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

Endpoint Parse(std::string_view url) { return ParseEndpoint(url, "/base"); }

TEST(Endpoint, SplitsServerUrls) {
  const std::vector<std::pair<std::string, Endpoint>> cases{
      {"postgres://app:pw@db1:5433/shop", {Engine::kPostgres, "app", "pw", "db1", "5433", "shop"}},
      {" PostgreSQL://db1\n", {Engine::kPostgres, "", "", "db1", "", ""}},
      {"postgres:///shop?host=/run/pg&port=6", {Engine::kPostgres, "", "", "/run/pg", "6", "shop"}},
      {"postgres://%2Frun%2Fpg/my%20shop", {Engine::kPostgres, "", "", "/run/pg", "", "my shop"}},
      {"postgres://[::1]:1,b,c:3/shop", {Engine::kPostgres, "", "", "::1,b,c", "1,,3", "shop"}},
      {"postgres://db:5/shop?user=a@b&password=c@d", {Engine::kPostgres, "a@b", "c@d", "db", "5", "shop"}},
      {"postgres://me@cloud:pw@db/shop", {Engine::kPostgres, "me@cloud", "pw", "db", "", "shop"}},
      {"mariadb://root@[fe80::1%25eth0]/shop", {Engine::kMysql, "root", "", "fe80::1%eth0", "", "shop"}},
  };
  for (const auto& [url, expected] : cases) EXPECT_EQ(Parse(url), expected) << url;
}

TEST(Endpoint, TakesAPasswordThatWasPastedInWithoutEscapes) {
  for (const std::string password : {"p@ss", "a/b", "12/b", "a?b", "a#b", "a:b", "100%", "a b", "@:/?#[]%&=", "pä+ß"}) {
    const Endpoint expected{Engine::kMysql, "app", password, "db", "", "shop"};
    EXPECT_EQ(Parse("mysql://app:" + password + "@db/shop"), expected) << password;
  }
}

TEST(Endpoint, DecodesAnyEscapedPassword) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string password;
    std::string escaped;
    for (int i = 0; i < 12; ++i) {
      const unsigned byte = 1 + random() % 255;
      password += static_cast<char>(byte);
      escaped += fmt::format("%{:02x}", byte);
    }
    EXPECT_EQ(Parse("postgres://app:" + escaped + "@db/shop").password, password);
  }
}

TEST(Endpoint, GivesMysqlOptionsOneSpelling) {
  EXPECT_THAT(Parse("mysql://db/shop?sslMode=VERIFY_IDENTITY&unix_socket=/s").options,
              ElementsAre(Pair("socket", "/s"), Pair("ssl-mode", "verify_identity")));
}

TEST(Endpoint, ChecksTheCertificateWhenGivenAnAuthority) {
  EXPECT_EQ(Parse("mysql://db/shop?ssl-ca=/ca.pem").options.at("ssl-mode"), "verify_ca");
}

TEST(Endpoint, StartsRelativeSqlitePathsAtTheBase) {
  EXPECT_EQ(Parse("sqlite:./a b%20.db").database, "/base/a b%20.db");
  EXPECT_EQ(Parse("sqlite:/x/a.db").database, "/x/a.db");
  EXPECT_EQ(Parse("sqlite:///x/a.db").database, "/x/a.db");
}

TEST(Endpoint, DisplaysNoSecret) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"postgresql://app:secret@[::1]:5/shop?sslpassword=secret&sslmode=require", "postgres://app@[::1]:5/shop"},
      {"postgres:///shop?password=secret&host=/run/pg", "postgres://%2Frun%2Fpg/shop"},
      {"mysql://app:sec@r/et@db/shop?socket=/s", "mysql://app@db/shop?socket=/s"},
      {"odbc:DSN=dw;Pwd={sec}};Server=ret};Token=secret;Port=1", "odbc:DSN=dw;Port=1"},
      {"odbc:Driver={My Driver};PWD=sec;ret;DBQ=me/secret@db", "odbc:Driver=My Driver"},
      {"odbc:DSN=dw;pqopt={sslmode=require password=secret}", "odbc:DSN=dw"},
      {"postgres://db/r%3D1&d?options=-c a=b -c c=d", "postgres://db/r=1&d"},
      {"sqlite:/data/day=1/a@b:c.db", "sqlite:/data/day=1/a@b:c.db"},
  };
  for (const auto& [url, shown] : cases) EXPECT_EQ(Parse(url).Display(), shown);
}

TEST(Endpoint, RefusesBadUrlsWithoutRepeatingThePassword) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"oracle://app:secret@db/x", "odbc:"},
      {"app:secret@db/x", "not a database URL"},
      {"postgres://app:secret/shop", "not of the form"},
      {"postgres://app:secret@db:99999/shop", "port"},
      {"postgres://app:secret@::1/shop", "[brackets]"},
      {"postgres://app:secret@db/my@shop", "%40"},
      {"postgres://app:secret%00@db/shop", "%00"},
      {"postgres://app:secret@db/shop?sslmod=require", "'sslmode'"},
      {"postgres://app:1?secret=x@db/shop", "%3F"},
      {"mysql://app:secret@a,b/shop", "one host"},
      {"mysql://app:secret@db/shop?ssl-mode=maybe", "verify_ca"},
      {"sqlite:", "no file"},
      {"sqlite::memory:", "no file"},
      {"odbc:secret", "DSN="},
  };
  for (const auto& one : cases) {
    const std::string message = Refusal([&one] { Parse(one.first); });
    EXPECT_THAT(message, HasSubstr(one.second)) << one.first;
    EXPECT_THAT(message, Not(HasSubstr("secret")));
  }
}

TEST(Endpoint, RefusesAPasswordThatSlippedIntoAnotherPart) {
  for (const char* url : {"postgres://app@db/shop&password=secret",
                          "postgres://app@db/shop;pasword=secret",
                          "postgres://app@db/shop#secret",
                          "postgres://app@db/shop password=secret",
                          "postgres://app@db/shop/secret",
                          "postgres://app@db/shoppassword=secret",
                          "postgres://app@db/shop%3Fpassword%3Dsecret",
                          "postgres://app@db:1/shop&password=a@secret/b",
                          "postgres://db&password=secret/shop",
                          "postgres://app%3Asecret%40db/shop",
                          "postgres://[app:secret]/shop",
                          "postgres://app%3Asecret@db/shop",
                          "postgres://app;secret@db/shop",
                          "postgres://app/secret@db/shop",
                          "postgres://app secret@db/shop",
                          "postgres://db/shop?user=app:secret",
                          "postgres://db/shop?sslmode=require?password=secret",
                          "postgres://db/shop?sslmode=require,password=secret",
                          "postgres://db/shop?password=a&secret=b",
                          "postgres://db/shop?passwordsecret=",
                          "postgres://db/?dbname=postgres://app:secret@db/shop",
                          "mysql://db/shop?socket=/s;password=secret",
                          "sqlite:shop.db?_pragma_key=secret",
                          "sqlite:shop.db;Password=secret",
                          "sqlite://app:secret@db/shop",
                          "odbc:DSN=dw Pwd=secret",
                          "odbc:DSN=dw;Uid=app,Pwd=secret",
                          "odbc:DSN=dw;Uid=app:secret",
                          "odbc:DSN=dw;SSLmode=require&Password=secret",
                          "odbc:Server=app:secret@db",
                          "odbc:Driver={My Driver;Token=secret"}) {
    SCOPED_TRACE(url);
    EXPECT_THAT(Refusal([url] { Parse(url); }), Not(HasSubstr("secret")));
  }
}

}  // namespace
}  // namespace dbsync
