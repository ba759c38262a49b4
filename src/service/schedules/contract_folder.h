#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "service/schedules/contract_reader.h"
#include "service/store/schedule_repository.h"

namespace dbsync::service::schedules {

/// Keeps the store's schedules in step with the contract files under one folder. The contracts themselves stay in
/// memory, since they may hold passwords.
///
/// It polls, which also works on network file systems and with the swapped links of a Kubernetes ConfigMap.
class ContractFolder {
 public:
  /// Reads every file. With an empty `folder`, it has none.
  ContractFolder(std::filesystem::path folder, const ContractReader& reader, store::Store& store,
                 store::ScheduleRepository& repository);

  /// Polls for changes, and returns how long to wait before the next scan. A change counts once two scans in a row
  /// agree, so that a file that is being written is not taken for its final text. For one thread at a time.
  std::chrono::milliseconds Scan();

  /// The last good contract of one of this folder's schedules. Throws if there is none. Any thread may call it.
  std::shared_ptr<const Contract> Find(const records::Schedulable& schedule) const;

  /// What is wrong, by file. Any thread may call it.
  std::map<std::string, std::string> Problems() const;

 private:
  /// Inode, size and time of change; nullopt for a file that is gone.
  using Stamp = std::optional<std::tuple<std::uint64_t, std::int64_t, std::int64_t>>;

  struct File {
    Stamp seen;
    Stamp read;
    std::shared_ptr<const Contract> contract;  // The last good one.
    std::string problem;
  };

  struct Definition {
    std::string file;
    std::shared_ptr<const Contract> contract;  // Null if the file has been broken since this process started.

    bool operator==(const Definition&) const = default;
  };

  using Definitions = std::map<std::string, Definition>;  // By id.

  std::map<std::string, Stamp> List() const;
  void Read(const std::string& path, File& file) const;
  Definitions Define(std::map<std::string, std::string>& problems) const;
  /// Removes the schedules that are not wanted. Returns the files that give up a paused id, and so keep the pause.
  std::set<std::string> RemoveUnwanted(store::Connection& connection, const Definitions& wanted);
  void Install();

  const std::filesystem::path folder_;
  const ContractReader& reader_;
  store::Store& store_;
  store::ScheduleRepository& repository_;
  std::map<std::string, File> files_;  // By path.
  Definitions installed_;              // What the store has.
  bool is_installed_ = true;           // The store reflects files_.

  mutable std::mutex mutex_;
  Definitions current_;                          // Guarded by mutex_.
  std::map<std::string, std::string> problems_;  // Changed under mutex_.
};

}  // namespace dbsync::service::schedules
