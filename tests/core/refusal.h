#pragma once

#include <gtest/gtest.h>

#include <string>

#include "core/error.h"

namespace dbsync {

/// The text of the contract error that `action` throws. Fails the test if it throws none.
template <typename Action>
std::string Refusal(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::kContract);
    return error.what();
  }
  ADD_FAILURE() << "it was accepted";
  return "";
}

}  // namespace dbsync
