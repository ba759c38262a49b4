#include "service/store/vault.h"

#include <gmock/gmock.h>

#include "../../core/refusal.h"
#include "../../core/scratch_folder.h"

namespace dbsync {
namespace {

using testing::HasSubstr;

TEST(Vault, OnlyTheSameKeyOpensUndamagedText) {
  const ScratchFolder folder;
  Vault vault("", folder.path() / "key");
  std::string sealed = vault.Seal("password");
  EXPECT_THAT(sealed, testing::Not(HasSubstr("password")));
  EXPECT_NE(vault.Seal("password"), sealed);
  EXPECT_EQ(Vault("", folder.path() / "key").Open(sealed), "password");

  EXPECT_THAT(Refusal([&] { Vault("secret", folder.path() / "key").Open(sealed); }), HasSubstr("another key"));
  EXPECT_THAT(Refusal([&] { Vault("", "").Open(sealed); }), HasSubstr("another key"));
  sealed.back() ^= 1;
  EXPECT_THAT(Refusal([&] { vault.Open(sealed); }), HasSubstr("another key"));
}

}  // namespace
}  // namespace dbsync
