#include "service/schedules/contract_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace dbsync::service::schedules {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSetAKey = "set the same DBSYNC_STORE_KEY on every node, so that it is stored encrypted";

fs::path ExistingFolder(const fs::path& folder, std::string_view flag) {
  if (std::error_code unknown; !fs::is_directory(folder, unknown)) {
    throw Error(ErrorKind::kContract, fmt::format("{}: {} is not a folder", flag, folder.string()));
  }
  return fs::canonical(folder);
}

bool HasLogin(std::string_view url) {
  const std::vector<std::string_view> parts = text::Split(url, '/');
  return parts.size() > 2 && parts[2].find('@') != std::string_view::npos;
}

}  // namespace

ContractReader::ContractReader(const Permissions& permissions, store::Store& store)
    : untrusted_{.name = "contract",
                 .mask_key = FileOrigin({}).mask_key,
                 .connections = LoadConnections(permissions.connections_file)},
      store_(store.database().endpoint()),
      can_encrypt_(store.cipher().has_key()) {
  for (const fs::path& folder : permissions.allowed_paths) {
    untrusted_.allowed_paths.push_back(ExistingFolder(folder, "--allow-path"));
  }
  if (!permissions.credentials_folder.empty()) {
    untrusted_.credentials_folder = ExistingFolder(permissions.credentials_folder, "--credentials");
  }
}

Contract ContractReader::FromFile(const fs::path& path) const {
  ContractOrigin origin = FileOrigin(path);
  origin.scheduled = true;
  origin.connections = untrusted_.connections;
  Contract contract = LoadContract(path, origin);
  Check(contract);
  return contract;
}

Contract ContractReader::FromRequest(std::string_view text) const {
  Contract contract = ParseContract(text, untrusted_);
  Check(contract);
  RefuseStoreFiles(contract);
  return contract;
}

Contract ContractReader::FromSchedule(std::string_view text, const std::string& id) const {
  ContractOrigin origin = untrusted_;
  origin.default_id = id;
  Contract contract = ParseContract(text, origin);
  if (contract.viant) contract.id = id;  // Its default comes from its table.
  if (contract.id != id) {
    throw Error(ErrorKind::kContract, fmt::format("the contract's id is '{}', but the path says '{}'", contract.id, id),
                "Make them the same, or leave the contract's out.");
  }
  if (!contract.schedule) {
    throw Error(ErrorKind::kContract, "the contract has no schedule", "Add one, such as schedule: {every: 5m}.");
  }
  Check(contract);
  RefuseStoreFiles(contract);
  if (!can_encrypt_ && (HoldsPassword(contract.source) || HoldsPassword(contract.dest))) {
    throw Error(ErrorKind::kContract, "the contract holds a password, which the store does not keep in the clear",
                fmt::format("Use a connection named in serve --connections FILE, or {}.", kSetAKey));
  }
  return contract;
}

void ContractReader::Check(const Contract& contract) const {
  ValidateId(contract.id);
  const Hooks& hooks = contract.hooks;
  if (!can_encrypt_ && (HasLogin(hooks.on_success) || HasLogin(hooks.on_failure) || HasLogin(hooks.on_sla))) {
    throw Error(ErrorKind::kContract, "a hook's URL holds a login, which the store does not keep in the clear",
                fmt::format("Leave it out, or {}.", kSetAKey));
  }
}

// The store and the files beside it may lie under --allow-path.
void ContractReader::RefuseStoreFiles(const Contract& contract) const {
  if (store_.engine != Engine::kSqlite) return;
  const std::string store = fs::weakly_canonical(store_.database);
  for (const Endpoint* side : {&contract.source, &contract.dest}) {
    for (const std::string_view suffix : {"", "-wal", "-shm", "-journal", "-key", "-nodes"}) {
      const std::string file = store + std::string(suffix);
      if (side->database == file || (side->engine == Engine::kOdbc && side->database.ends_with("=" + file))) {
        throw Error(ErrorKind::kContract, "a contract sent over HTTP may not use dbsync's own store");
      }
    }
  }
}

bool ContractReader::HoldsPassword(const Endpoint& endpoint) const {
  const auto is_it = [&](const auto& named) { return named.second == endpoint; };
  return !endpoint.password.empty() && std::ranges::none_of(untrusted_.connections, is_it);
}

}  // namespace dbsync::service::schedules
