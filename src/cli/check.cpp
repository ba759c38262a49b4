#include <algorithm>

#include "cli/check_report.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/interrupt.h"
#include "cli/log.h"
#include "service/jobs/command_executor.h"

namespace dbsync::cli {
namespace {

CheckReport Examine(const Contract& contract, SyncOptions options, bool offline, const std::stop_token& stop) {
  constexpr std::size_t kTimesShown = 5;
  CheckReport report{.contract = contract};
  if (contract.schedule) report.times_due = NextTimesDue(*contract.schedule, SystemNow(), kTimesShown);
  options.full |= contract.full;
  try {
    if (!offline) report.tables = Outline(contract, options, stop);
  } catch (Error& error) {
    report.error = error.In(contract.id);
  }
  return report;
}

}  // namespace

int CheckCommand(const CheckArguments& arguments) {
  SyncOptions options = ToSyncOptions(arguments);
  const std::vector<Contract> contracts = LoadContracts(arguments);
  SetVerbose(arguments.verbose);
  const Interrupt interrupt;
  service::jobs::Registry registry;
  std::optional<service::jobs::CommandExecutor> executor;
  if (!arguments.offline) options.memory = executor.emplace(registry, arguments.store).memory();

  std::vector<CheckReport> reports;
  int status = kSuccess;
  for (const Contract& contract : contracts) {
    const CheckReport& report = reports.emplace_back(Examine(contract, options, arguments.offline, interrupt.token()));
    if (!arguments.json && !arguments.quiet) Print((reports.size() == 1 ? "" : "\n") + CheckText(report));
    Flush();
    for (const std::string& notice : contract.notices) Tell("note", notice);
    if (!report.error) continue;
    Tell("error", report.error->what());
    status = std::max(status, ExitStatus(report.error->kind()));
  }
  if (arguments.json) Print(CheckJson(reports));
  return status;
}

}  // namespace dbsync::cli
