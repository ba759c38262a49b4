#include "transfer/model/sql_text.h"

#include <gmock/gmock.h>

namespace dbsync {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

std::vector<Check> ChecksOf(std::string_view sql, Backslash backslash = Backslash::kPlain) {
  return FindChecks(SplitCreateTable(sql, backslash));
}

TEST(SqlText, FindsTheChecksOfColumnsAndOfTheTable) {
  EXPECT_THAT(
      ChecksOf(R"sql(create table "a(b" ([n 1] int CHECK([n 1] in (1, 2)), m int constraint "x""y" check (m > 0),
                             check (m <> 5), constraint z check (m <> ')')) strict)sql"),
      ElementsAre(FieldsAre("n 1", "[n 1] in (1, 2)"), FieldsAre("x\"y", "m > 0"), FieldsAre("", "m <> 5"),
                  FieldsAre("z", "m <> ')'")));
}

TEST(SqlText, TakesNoStringNameOrCommentForACheck) {
  EXPECT_THAT(ChecksOf("create table t (a text default 'it''s check (1)', `check` int, recheck decimal(3) "
                       "/* check (2) */, -- check (3\n b int)"),
              IsEmpty());
}

TEST(SqlText, KnowsBothMeaningsOfABackslash) {
  EXPECT_THAT(ChecksOf(R"(create table t (a text check (a <> '\')))"), ElementsAre(FieldsAre("a", R"(a <> '\')")));
  EXPECT_THAT(ChecksOf(R"sql(create table t (a text check (a <> '\')')))sql", Backslash::kEscapes),
              ElementsAre(FieldsAre("a", R"sql(a <> '\')')sql")));
}

TEST(SqlText, TellsANameFromAStringAndFromALongerName) {
  for (const char* sql : {"lower(Email) <> ''", "`email` > 0", "\"email\" > 0", "[email] > 0", "array[email, 1]"})
    EXPECT_TRUE(RefersTo(sql, "email")) << sql;
  for (const char* sql : {"kind = 'email'", "email_2 > 0", "\"my email\" > 0", "éemail > 0"})
    EXPECT_FALSE(RefersTo(sql, "email")) << sql;
}

}  // namespace
}  // namespace dbsync
