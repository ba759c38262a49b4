#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/contract_parser.h"
#include "service/store/store.h"

namespace dbsync::service::schedules {

/// What the operator lets contracts reach.
struct Permissions {
  std::filesystem::path connections_file;
  std::vector<std::filesystem::path> allowed_paths;
  std::filesystem::path credentials_folder;
};

/// Reads the contracts that reach `serve`, trusted if they are files and untrusted if they came over HTTP. All methods
/// throw contract errors, and any thread may call them.
class ContractReader {
 public:
  ContractReader(const Permissions& permissions, store::Store& store);

  /// A file of the operator's.
  Contract FromFile(const std::filesystem::path& path) const;

  /// The body of a request to run now.
  Contract FromRequest(std::string_view text) const;

  /// The body of a request to schedule `id`, which the store keeps.
  Contract FromSchedule(std::string_view text, const std::string& id) const;

 private:
  void Check(const Contract& contract) const;
  void RefuseStoreFiles(const Contract& contract) const;
  bool HoldsPassword(const Endpoint& endpoint) const;

  ContractOrigin untrusted_;
  const Endpoint store_;
  const bool can_encrypt_;
};

}  // namespace dbsync::service::schedules
