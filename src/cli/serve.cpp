#include "cli/serve.h"

#include <pthread.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "cli/console.h"
#include "cli/log.h"
#include "core/alarm.h"
#include "core/duration.h"
#include "service/service.h"
#include "service/support/variable.h"

namespace dbsync::cli {
namespace {

namespace fs = std::filesystem;

fs::path ContractsFolder(const std::string& folder) {
  if (folder.empty()) return {};
  std::error_code error;
  if (fs::create_directories(folder, error)) spdlog::info("made the folder {} for contracts", folder);
  if (error) throw Error(ErrorKind::kContract, fmt::format("--contracts: {}: {}", folder, error.message()));
  // Links stay as they are: a deployment may point one at each new release.
  return (fs::absolute(folder) / "").lexically_normal().parent_path();
}

service::ServiceOptions ToOptions(const ServeArguments& arguments) {
  const std::chrono::milliseconds lease = ParseDuration(arguments.lease);
  if (lease < std::chrono::seconds(1)) throw Error(ErrorKind::kContract, "--lease must be at least 1s");
  return {.listen = arguments.listen,
          .token = service::support::Variable("DBSYNC_TOKEN"),
          .node = {.store = service::store::LocateStore(arguments.store),
                   .store_options = {.rules = {{arguments.history}, lease},
                                     .key = service::support::Variable("DBSYNC_STORE_KEY")},
                   .contracts = ContractsFolder(arguments.contracts),
                   .permissions = {arguments.connections,
                                   {arguments.allowed_paths.begin(), arguments.allowed_paths.end()},
                                   arguments.credentials},
                   .limits = {arguments.workers, arguments.queue}}};
}

// The usual soft limit of 1024 is less than the connections that the server takes.
void AllowManyFiles() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

// Threads that start later inherit the mask, so the signals stay pending until sigwait takes them.
sigset_t BlockStopSignals() {
  sigset_t signals{};
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// Returns true once no job runs, or false at a signal.
bool AwaitJobs(const service::schedules::Dispatcher& dispatcher, const sigset_t& signals) {
  constexpr timespec kPoll = {.tv_nsec = 20'000'000};
  while (dispatcher.load().running > 0) {
    if (sigtimedwait(&signals, nullptr, &kPoll) > 0) return false;
  }
  return true;
}

}  // namespace

int ServeCommand(const ServeArguments& arguments) {
  const sigset_t signals = BlockStopSignals();
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
  SetVerbose(arguments.verbose);
  AllowManyFiles();
  std::optional<Alarm> last_resort;  // Outlives the service, whose destructor it bounds.
  service::Service service(ToOptions(arguments));
  spdlog::info("serving at {}", service.Url());

  int signal = 0;
  sigwait(&signals, &signal);
  service::schedules::Dispatcher& dispatcher = service.dispatcher();
  spdlog::info("stopping when {} running jobs have ended; a second signal cancels them", dispatcher.load().running);
  dispatcher.Drain();
  if (AwaitJobs(dispatcher, signals)) return kSuccess;

  spdlog::warn("cancelling the running jobs");
  last_resort.emplace(std::chrono::seconds(5), [] {
    spdlog::error("a job did not stop in time; its database will roll it back");
    std::_Exit(kFailure);
  });
  return kSuccess;
}

}  // namespace dbsync::cli
