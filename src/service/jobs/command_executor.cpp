#include "service/jobs/command_executor.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "core/alarm.h"
#include "service/hooks/hook_call.h"
#include "service/jobs/job_executor.h"
#include "service/records/job_json.h"
#include "service/store/hook_table.h"

namespace dbsync::service::jobs {
namespace {

// A command cannot leave a call for later, as `serve` does, so it tries for a few seconds.
void CallHookNow(const std::string& url, std::string_view event, Run& run, const std::stop_token& stop) {
  constexpr int kMostAttempts = 3;
  if (url.empty()) return;
  const std::string job = records::RunJson(*run.Snapshot());
  for (int attempts = 1; !stop.stop_requested(); ++attempts) {
    const std::optional<std::string> failure = hooks::CallHook(url, event, job, stop);
    if (!failure) return;
    if (attempts == kMostAttempts) return spdlog::warn("{}: hooks.{} failed: {}", run.ticket().id, event, *failure);
    SleepFor(hooks::HookBackoff(attempts), stop);
  }
}

}  // namespace

CommandExecutor::CommandExecutor(Registry& registry, const std::string& store_url) : registry_(registry) {
  const Endpoint endpoint = store::LocateStore(store_url);
  const store::StoreOptions options = {.rules = {.history = {.commands_only = true}}, .is_optional = true};
  store::BestEffort().Try([&] { store_ = std::make_unique<store::Store>(endpoint, options); });
}

Outcome CommandExecutor::Execute(const Contract& contract, SyncOptions options, const std::stop_token& stop) {
  const Hooks hooks = options.dry_run ? Hooks() : contract.hooks;
  JobExecutor executor(registry_, options.dry_run ? nullptr : store_.get());
  const std::shared_ptr<Run> run = executor.Enqueue(
      contract, records::NewTicket(contract.id, records::Trigger::kCommand, SystemNow(), options.shard));
  if (!run) throw Error(ErrorKind::kContract, contract.id + " is already running");
  const std::stop_callback on_stop(stop, [&] { run->Cancel(); });
  const Alarm sla(contract.sla, [&] {
    if (run->job().IsRunning()) CallHookNow(hooks.on_sla, store::hook_table::kOnSla, *run, stop);
  });
  options.memory = memory();
  const std::optional<ErrorKind> failure = executor.Execute(*run, contract, std::move(options));
  CallHookNow(failure ? hooks.on_failure : hooks.on_success,
              failure ? store::hook_table::kOnFailure : store::hook_table::kOnSuccess, *run, stop);
  return {run->job().Update(), failure};
}

Memory* CommandExecutor::memory() { return store_ ? &store_->memory() : nullptr; }

}  // namespace dbsync::service::jobs
