#include <gtest/gtest.h>

#include "core/strings.h"
#include "transfer/drivers/mysql/grants.h"
#include "transfer/drivers/mysql/statement_text.h"

namespace dbsync::drivers::mysql {
namespace {

std::string Targets(const std::string& body) {
  const auto targets = TriggerTargets(body, "d");
  return targets ? Join(*targets, " ", [](const TableName& name) { return name.schema + "." + name.name; }) : "any";
}

TEST(MysqlTriggers, NameTheTablesThatTheyWrite) {
  EXPECT_EQ(Targets("set new.v = upper(new.v)"), "");
  EXPECT_EQ(Targets("INSERT IGNORE INTO o.`a b` (x, y) VALUES (new.x, 'update z') ON DUPLICATE KEY UPDATE y = 1"),
            "o.a b");
  EXPECT_EQ(Targets("begin if new.x then update a as t set x = 1, y = 2; end if; delete from b where x; end"),
            "d.a d.b");
  EXPECT_EQ(Targets("replace a set x = replace(new.x, 'a', 'b')"), "d.a");
}

TEST(MysqlTriggers, MayWriteAnywhereIfThatIsNotPlain) {
  for (const char* body :
       {"call p", "set @x = f(1)", "set @x = d.now()", "insert into a values (abs(`f`(1)))", "update a, b set b.x = 1",
        "update a join b set b.x = 1", "delete b from a, b", "delete from a, b using a, b", "update (a, b) set b.x = 1",
        "insert into a select * from v", "/*!50000 delete from a */"})
    EXPECT_EQ(Targets(body), "any") << body;
}

TEST(MysqlGrants, CountAtEachLevel) {
  const Grants grants(
      {"GRANT SELECT, PROCESS ON *.* TO `u`@`%`", "REVOKE SELECT ON `hr`.* FROM `u`@`%`",
       "GRANT ALL PRIVILEGES ON `a\\_%`.* TO `u`@`%`", "GRANT DROP ON `a\\_x`.* TO `u`@`%`",
       "GRANT SELECT (`A`, `b`), DELETE ON `hr`.`t` TO `u`@`%`", "GRANT EXECUTE ON PROCEDURE `hr`.`t` TO `u`@`%`"},
      "u@%", Flavour::kMysql, false);
  EXPECT_TRUE(grants.Has("PROCESS", {}));
  EXPECT_FALSE(grants.Has("SELECT", {}));
  EXPECT_TRUE(grants.Has("SELECT", {"shop", "t"}));
  EXPECT_TRUE(grants.Has("TRIGGER", {"a_1", "t"}));
  EXPECT_FALSE(grants.Has("TRIGGER", {"ab1", "t"}));
  EXPECT_FALSE(grants.Has("TRIGGER", {"a_x", "t"}));
  EXPECT_TRUE(grants.Has("DELETE", {"hr", "t"}));
  EXPECT_TRUE(grants.Has("SELECT", {"hr", "t"}, {"a", "b"}));
  EXPECT_FALSE(grants.Has("SELECT", {"hr", "t"}, {"a", "c"}));
}

}  // namespace
}  // namespace dbsync::drivers::mysql
