#include "service/store/cipher.h"

#include <gmock/gmock.h>

#include "../../core/refusal.h"
#include "../../core/scratch_folder.h"

namespace dbsync::service::store {
namespace {

using testing::HasSubstr;

TEST(Cipher, OnlyTheSameKeyDecryptsUndamagedText) {
  const ScratchFolder folder;
  Cipher cipher("", folder.path() / "key");
  std::string encrypted = cipher.Encrypt("password");
  EXPECT_THAT(encrypted, testing::Not(HasSubstr("password")));
  EXPECT_NE(cipher.Encrypt("password"), encrypted);
  EXPECT_EQ(Cipher("", folder.path() / "key").Decrypt(encrypted), "password");

  EXPECT_THAT(Refusal([&] { Cipher("secret", folder.path() / "key").Decrypt(encrypted); }), HasSubstr("another key"));
  EXPECT_THAT(Refusal([&] { Cipher("", "").Decrypt(encrypted); }), HasSubstr("another key"));
  encrypted.back() ^= 1;
  EXPECT_THAT(Refusal([&] { cipher.Decrypt(encrypted); }), HasSubstr("another key"));
}

}  // namespace
}  // namespace dbsync::service::store
