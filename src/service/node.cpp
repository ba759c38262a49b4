#include "service/node.h"

namespace dbsync::service {

Node::Node(const NodeOptions& options)
    : store(options.store, options.store_options),
      reader(options.permissions, store),
      registry(&store),
      repository(store, options.contracts),
      folder(options.contracts, reader, store, repository),
      hooks(store),
      executor(registry, &store),
      dispatcher(
          options.limits, store, executor, repository,
          [this](const records::Schedulable& schedule) { return ContractOf(schedule); },
          [this](const records::RunRecord& ended, std::optional<ErrorKind> /*failure*/) {
            metrics.Count(ended);
            hooks.Wake();
          }),
      folder_watch("contracts", std::chrono::milliseconds(0), [this] {
        const std::chrono::milliseconds delay = folder.Scan();
        dispatcher.Wake();
        return delay;
      }) {
  // Now rather than at the first heartbeat, so that no answer shows a dead process's run as running.
  store.Record(
      [this](store::Connection& connection) { store.recorder().FailLostRuns(connection, store.Now(), false); });
  dispatcher.Wake();
}

std::shared_ptr<const Contract> Node::ContractOf(const records::Schedulable& schedule) {
  if (!schedule.file.empty()) return folder.Find(schedule);
  // It is parsed for each run, so that it gets today's connections and permissions.
  return std::make_shared<const Contract>(
      reader.FromSchedule(store.cipher().Decrypt(schedule.encrypted_contract), schedule.id));
}

}  // namespace dbsync::service
