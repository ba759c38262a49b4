#include <gmock/gmock.h>

#include "core/contract_parser.h"
#include "refusal.h"
#include "scratch_folder.h"

namespace dbsync {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class UntrustedContract : public testing::Test {
 protected:
  UntrustedContract() {
    folder_.Write("allowed/a.db", "");
    folder_.Write("allowed2/b.db", "");
    folder_.Write("logins/reader.json", R"({"Username": "reader", "Password": "pw"})");
    fs::create_symlink(folder_.path() / "allowed2", allowed_ + "/out");
    fs::create_symlink(folder_.path() / "allowed2/new.db", allowed_ + "/dangling.db");
    origin_.environment = [](const std::string&) { return "from the environment"; };
    origin_.connections["shop"] = ParseEndpoint("postgres:///shop?host=/run/pg", "");
  }

  Contract Parse(const std::string& source, const std::string& more = "table: t") const {
    return ParseContract("source: " + source + "\ndest: shop\n" + more, origin_);
  }

  ScratchFolder folder_;
  std::string allowed_ = folder_.path() / "allowed";
  ContractOrigin origin_{
      .name = "request", .allowed_paths = {allowed_}, .credentials_folder = folder_.path() / "logins"};
};

TEST_F(UntrustedContract, ReadsNoEnvironment) { EXPECT_EQ(Parse("shop", "table: ${A}").tables[0].table, "${A}"); }

TEST_F(UntrustedContract, HasAmbientCredentialsOnlyThroughANamedConnection) {
  const Contract contract = Parse("postgres://app:pw@db/shop?sslmode=require");
  EXPECT_FALSE(contract.source.ambient_credentials);
  EXPECT_EQ(contract.dest, origin_.connections["shop"]);
  EXPECT_TRUE(contract.dest.ambient_credentials);
}

TEST_F(UntrustedContract, ReachesMysqlOnLocalhostByTcp) {
  EXPECT_EQ(Parse("mysql://localhost/x").source.host, "127.0.0.1");
  EXPECT_EQ(Parse("mariadb://LocalHost/x").source.host, "127.0.0.1");
  EXPECT_EQ(Parse("postgres://localhost/x").source.host, "localhost");
}

TEST_F(UntrustedContract, UsesFilesUnderAnAllowedPath) {
  EXPECT_EQ(Parse("sqlite:new.db").source.database, allowed_ + "/new.db");
  EXPECT_EQ(Parse("sqlite:" + allowed_ + "/../allowed/a.db").source.database, allowed_ + "/a.db");
  EXPECT_EQ(Parse("odbc:driver={SQLite3};database=" + allowed_ + "/a.db;").source.database,
            "Driver=SQLite3;Database=" + allowed_ + "/a.db");
}

TEST_F(UntrustedContract, IsRefusedTheMachinesFilesAndIdentity) {
  for (const std::string& source : std::vector<std::string>{
           "sqlite:" + allowed_ + "2/b.db",
           "sqlite:../allowed2/b.db",
           "sqlite:out/b.db",
           "sqlite:dangling.db",
           "sqlite:missing/../out/b.db",
           "odbc:DSN=stored",
           "odbc:Driver=SQLite3;Database=" + allowed_ + "/out/b.db",
           "odbc:Driver=" + allowed_ + "/a.db;Database=" + allowed_ + "/a.db",
           "odbc:Driver=SQLite3;Database=" + allowed_ + "/a.db;TraceFile=x",
           "postgres:///shop",
           "postgres://db,/shop",
           "postgres://%2Frun/shop",
           "postgres://db/shop?host=@abstract",
           "postgres://db/shop?passfile=x",
           "postgres://db/shop?service=x",
           "postgres://db/shop?sslkey=x",
           "mysql://db/shop?socket=/s",
           "mysql://db/shop?ssl-cert=x",
           "{driver: mysql, dsn: 'root@unix(/s)/shop'}",
           "{driver: postgres, dsn: 'host=db passfile=x'}",
           "{driver: sqlite3, dsn: ../allowed2/b.db}",
           "{driver: mysql, dsn: 'tcp(db)/shop', credentials: ../logins/reader}",
           "{driver: sqlite3, dsn: " + allowed_ + "/a.db, initSQL: [attach x as y]}",
           "{url: shop, initSQL: [select 1]}\ntransfer: {}",
           "{url: " + allowed_ + "/a.db}\ntransfer: {}",
       }) {
    EXPECT_THAT(Refusal([&] { Parse(source); }), HasSubstr("sent over HTTP")) << source;
  }
}

TEST_F(UntrustedContract, MayNameCredentialsInTheServersFolder) {
  const Endpoint source =
      Parse("{driver: mysql, dsn: '[username]:[password]@tcp(db)/[password]', credentials: reader}").source;
  EXPECT_EQ(source.password, "pw");
  EXPECT_EQ(source.Display(), "mysql://reader@db/[password]");
}

}  // namespace
}  // namespace dbsync
