#include <gmock/gmock.h>

#include "cli/console.h"
#include "cli/differences.h"
#include "cli/progress.h"
#include "cli/summary.h"

namespace dbsync::cli {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::StartsWith;

Difference Update(const std::string& before, const std::optional<std::string>& after) {
  return {Difference::Kind::kUpdate,
          "orders",
          {{"id", true, false, "7", "7"}, {"same", false, false, "a", "a"}, {"note", false, true, before, after}}};
}

TEST(Console, EscapesWhatCouldDriveATerminal) { EXPECT_EQ(Printable("é\x1b[2J\n\u009b"), "é\\x1b[2J\\n\\x9b"); }

TEST(Console, AlignsByCharactersAndNotBytes) { EXPECT_EQ(Tabulate({{"é", "1"}, {"ab", "22"}}, 1), "é    1\nab  22\n"); }

TEST(ProgressLine, GivesPercentRateAndTimeLeft) {
  const JobState job{.id = "shop", .progress = {25, {.source = 30000}}};
  EXPECT_EQ(ProgressLine(job, 20s), "shop   25%  30,000 rows  1,500 rows/s  1m0s left");
  EXPECT_EQ(ProgressLine(job, 20s, 80), "shop  [#####               ]  25%  1,500 rows/s  1m0s left");
  EXPECT_EQ(ProgressLine(job, 20s, 10), "shop  [##");
}

TEST(SummaryTable, SumsTheItemsOfEachTable) {
  const JobState job{.id = "shop",
                     .end_time = Time(250ms),
                     .progress = {100, {1501, 2, 3, 4, 5}},
                     .items = {{.table = "b", .counts = {1000, 1, 3, 0, 0}},
                               {.table = "a", .counts = {1, 1, 0, 0, 5}},
                               {.table = "b", .counts = {500, 0, 0, 4, 0}}}};
  EXPECT_EQ(SummaryTable(job, false),
            "table  source  dest  inserted  updated  deleted\n"
            "a           1     1         0        0        5\n"
            "b       1,500     1         3        4        0\n"
            "(all)   1,501     2         3        4        5\n"
            "shop: 12 rows changed (250ms)\n");
}

TEST(Differences, ShowOnlyTheColumnsThatChanged) {
  const Difference update = Update("a\"b", std::nullopt);
  EXPECT_EQ(DifferenceText(update), "update orders id = 7: note 'a\"b' -> NULL\n");
  EXPECT_EQ(DifferenceJson(update),
            R"({"Table":"orders","Change":"update","Key":{"id":"7"},"Old":{"note":"a\"b"},"New":{"note":null}})"
            "\n");
}

TEST(Differences, ShowWhereLongValuesPart) {
  const std::string padding(500, 'x');
  const std::string line = DifferenceText(Update(padding + "OLD" + padding, padding + "NEW" + padding));
  EXPECT_THAT(line, HasSubstr("xOLDx"));
  EXPECT_THAT(line, HasSubstr("xNEWx"));
  EXPECT_LT(line.size(), 200);
}

TEST(Differences, StartNoCsvCellAsAFormula) {
  Difference update = Update("=1+1", "x");
  update.table = "=cmd";
  EXPECT_THAT(DifferenceCsv(update), StartsWith(R"("'=cmd",update,"{""id"":""7""}","{""note"":""=1+1""}",)"));
}

}  // namespace
}  // namespace dbsync::cli
