#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace dbsync::cli {

struct ServeArguments {
  std::string listen = "127.0.0.1:8081";
  std::string contracts;
  std::string store;
  std::string connections;
  std::string credentials;
  std::vector<std::string> allowed_paths;
  std::size_t workers = 8;
  std::size_t queue = 1000;
  std::int64_t history = 100;
  std::string lease = "10s";
  bool verbose = false;
};

int ServeCommand(const ServeArguments& arguments);

/// viant/dbsync has no commands. If `arguments` have none and hold a flag of its, returns the `serve` command that
/// they mean; else returns them as they are. Throws a contract error.
std::vector<std::string> RouteViantFlags(std::vector<std::string> arguments);

}  // namespace dbsync::cli
