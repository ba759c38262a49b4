#include "transfer/ports/redactor.h"

#include <gtest/gtest.h>

namespace dbsync {
namespace {

Redactor ForPeople() {
  Redactor redactor;
  redactor.Allow(Table{.name = {"", "people"}, .columns = {{.name = "mail"}}, .indexes = {{.name = "people_mail"}}});
  return redactor;
}

TEST(Redactor, KeepsTheServersWordsAndTheSchemasNames) {
  EXPECT_EQ(ForPeople().Redact("Duplicate entry 'ann.lee@example.org' for key 'people_mail'"),
            "Duplicate entry '...' for key 'people_mail'");
}

TEST(Redactor, HidesNumbersOtherScriptsAndValuesWithQuotes) {
  EXPECT_EQ(ForPeople().Redact("Key (mail)=(4111 1111, 東京, o'hara\") x) already exists."),
            "Key (mail)=(...) already exists.");
}

TEST(Redactor, DropsAHintThatMayHoldAValue) {
  const Error redacted = ForPeople().Redact(Error(ErrorKind::kDuplicate, "duplicate key", "It is Ann's.").AtRow(3));
  EXPECT_EQ(redacted.advice().find("Ann"), std::string::npos);
  EXPECT_EQ(redacted.kind(), ErrorKind::kDuplicate);
  EXPECT_EQ(redacted.row(), 3U);
}

}  // namespace
}  // namespace dbsync
