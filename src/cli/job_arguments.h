#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/contract.h"
#include "transfer/sync.h"

namespace dbsync::cli {

/// What `run`, `diff`, `check` and `init` take from the command line.
struct JobArguments {
  std::vector<std::string> names;  ///< Contract files, or tables if `from` and `to` are given.
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::string store;
  std::string connections;  ///< A file of names that stand for URLs.
  std::optional<int> threads;
  std::string shard = "0/1";
  std::optional<std::string> max_deletes;
  bool full = false;
  bool json = false;
  bool quiet = false;
  bool verbose = false;
};

/// Reads all the contracts, so that a bad one stops the command before any runs. Throws a contract error.
std::vector<Contract> LoadContracts(const JobArguments& arguments);

/// Throws a contract error for a bad --shard or --max-deletes.
SyncOptions ToSyncOptions(const JobArguments& arguments);

}  // namespace dbsync::cli
