#include <algorithm>

#include <map>
#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/console.h"

namespace dbsync::cli {
namespace {

/// The rows that each contract of one command mirrors, for the guards of those after it. For one thread.
class Claims final : public Memory {
 public:
  std::optional<std::string> Load(const std::string& key) override {
    const auto found = entries_.find(key);
    return found == entries_.end() ? std::nullopt : std::optional(found->second);
  }

  void Save(const MemoryEntries& entries) override {
    for (const auto& [key, value] : entries) entries_[key] = value;
  }

 private:
  std::map<std::string, std::string> entries_;
};

}  // namespace

int RunCommand(const JobArguments& arguments) {
  SyncOptions options = ToSyncOptions(arguments);
  const std::vector<Contract> contracts = LoadContracts(arguments);
  Batch batch(arguments);
  int status = kSuccess;
  Claims claims;
  options.claims = &claims;
  if (contracts.size() > 1) options.is_active = [](const std::string& /*owner*/) { return true; };
  for (std::size_t i = 0; i < contracts.size(); ++i) {
    const Contract& contract = contracts[i];
    if (contracts.size() > 1) options.owner = arguments.names[i];  // Files in two folders may have one id.
    const service::jobs::Outcome outcome = batch.Execute(contract, options);
    batch.Summarize(outcome.job, false);
    if (outcome.failure) status = std::max(status, ExitStatus(*outcome.failure));
  }
  batch.Finish();
  return status;
}

}  // namespace dbsync::cli
