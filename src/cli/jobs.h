#pragma once

#include <string>
#include <vector>

namespace dbsync::cli {

struct JobsArguments {
  std::vector<std::string> ids;
  std::string server = "http://127.0.0.1:8081";
  bool watch = false;
  bool json = false;
};

/// With `watch`, it returns when none of the jobs is live, and fails if one that it followed or was asked for did.
int JobsCommand(const JobsArguments& arguments);

}  // namespace dbsync::cli
