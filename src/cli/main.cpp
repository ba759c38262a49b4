// The one file that knows the command line's syntax.

#include <spdlog/spdlog.h>
#include <sqlite3.h>
#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/jobs.h"
#include "cli/log.h"
#include "cli/serve.h"
#include "core/blocking_call.h"
#include "core/text.h"

namespace dbsync::cli {
namespace {

/// The command that the arguments chose.
using Action = std::function<int()>;

/// Adds a command, and returns it with the arguments that its options are to fill.
template <typename Arguments>
std::pair<CLI::App&, Arguments&> AddCommand(CLI::App& app, Action& action, const char* name, const char* help,
                                            int (*command)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* added = app.add_subcommand(name, help);
  added->callback([&action, command, arguments] { action = [=] { return command(*arguments); }; });
  return {*added, *arguments};
}

CLI::Validator Between(int lowest, int highest) { return CLI::Range(lowest, highest).description(""); }

void AddSides(CLI::App& command, JobArguments& arguments) {
  CLI::Option* from = command.add_option("--from", arguments.from, "The source database")->type_name("URL");
  CLI::Option* to = command.add_option("--to", arguments.to, "The destination database")->type_name("URL");
  from->needs(to);
  to->needs(from);
}

void AddStore(CLI::App& command, std::string& url) {
  command.add_option("--store", url, "dbsync's own state (default: $DBSYNC_STORE, else a local file)")
      ->type_name("URL");
}

void AddConnections(CLI::App& command, std::string& file) {
  command.add_option("--connections", file, "Names that contracts may use for URLs")->type_name("FILE");
}

void AddJobOptions(CLI::App& command, JobArguments& arguments) {
  command.add_option("CONTRACT", arguments.names, "Contract files; with --from and --to, tables (default: all)")
      ->type_name("");
  AddSides(command, arguments);
  AddStore(command, arguments.store);
  AddConnections(command, arguments.connections);
  command.add_option("--threads", arguments.threads, "How many chunks run at once")
      ->type_name("N")
      ->check(Between(1, kMostThreads));
  command.add_option("--shard", arguments.shard, "Run shard I of N, counted from 0")->type_name("I/N");
  command
      .add_option("--max-deletes", arguments.max_deletes,
                  "The most rows that a table may lose: a count or a percentage")
      ->type_name("N[%]");
  command.add_flag("--full", arguments.full, "Compare every row, ignoring what earlier runs cached");
  command.add_flag("--json", arguments.json, "Print the jobs as JSON");
  command.add_flag("-q,--quiet", arguments.quiet, "Show only notes and errors");
  command.add_flag("-v,--verbose", arguments.verbose, "Log in more detail");
}

void AddRun(CLI::App& app, Action& action) {
  auto [command, arguments] =
      AddCommand(app, action, "run", "Make the destination's tables equal to the source's", RunCommand);
  AddJobOptions(command, arguments);
}

void AddDiff(CLI::App& app, Action& action) {
  auto [command, arguments] =
      AddCommand(app, action, "diff", "Report what run would change, and write nothing", DiffCommand);
  AddJobOptions(command, arguments);
  command.add_option("--format", arguments.format, "text, or csv or jsonl for every differing row")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"text", "csv", "jsonl"}).description(""));
  command.add_option("--show", arguments.show, "How many differing rows of each table to show (default: 10)")
      ->type_name("N")
      ->check(Between(0, 100'000));
}

void AddCheck(CLI::App& app, Action& action) {
  auto [command, arguments] =
      AddCommand(app, action, "check", "Validate, connect, and print the plan and the next due times", CheckCommand);
  AddJobOptions(command, arguments);
  command.add_flag("--offline", arguments.offline, "Do not connect");
}

void AddInit(CLI::App& app, Action& action) {
  auto [command, arguments] =
      AddCommand(app, action, "init", "Write a commented contract from the databases' catalogs", InitCommand);
  command.add_option("TABLE", arguments.names, "Tables or patterns (default: all)")->type_name("");
  AddSides(command, arguments);
  command.get_option("--from")->required();
  command.add_option("-o,--output", arguments.output, "A new file (default: standard output)")->type_name("FILE");
}

void AddServe(CLI::App& app, Action& action) {
  auto [command, arguments] =
      AddCommand(app, action, "serve", "Run the job API, the scheduler and the dashboard", ServeCommand);
  command.add_option("--listen", arguments.listen, "Beyond loopback it needs $DBSYNC_TOKEN (default: 127.0.0.1:8081)")
      ->type_name("HOST:PORT");
  command.add_option("--contracts", arguments.contracts, "Schedule the contract files in this folder")
      ->type_name("DIR");
  AddStore(command, arguments.store);
  AddConnections(command, arguments.connections);
  command.add_option("--allow-path", arguments.allowed_paths, "Let HTTP callers use SQLite files in this folder")
      ->type_name("DIR");
  command.add_option("--credentials", arguments.credentials, "Let HTTP callers name viant/dbsync credentials in it")
      ->type_name("DIR");
  command.add_option("--workers", arguments.workers, "How many jobs run at once (default: 8)")
      ->type_name("N")
      ->check(Between(1, 256));
  command.add_option("--queue", arguments.queue, "How many requested runs may wait (default: 1000)")
      ->type_name("N")
      ->check(Between(0, 10'000));
  command.add_option("--history", arguments.history, "How many runs of each id are kept (default: 100)")
      ->type_name("N")
      ->check(Between(1, 100'000));
  command.add_option("--lease", arguments.lease, "How long a run's lease lasts without a heartbeat (default: 10s)")
      ->type_name("DURATION");
  command.add_flag("-v,--verbose", arguments.verbose, "Log in more detail");
}

void AddJobs(CLI::App& app, Action& action) {
  auto [command, arguments] = AddCommand(app, action, "jobs", "List a server's jobs", JobsCommand);
  command.add_option("ID", arguments.ids, "Only these (default: the running and recent jobs)")->type_name("");
  command.add_option("--server", arguments.server, "Its address (default: http://127.0.0.1:8081)")->type_name("URL");
  command.add_flag("--watch", arguments.watch, "Follow the jobs until they have ended");
  command.add_flag("--json", arguments.json, "Print the jobs as JSON");
}

void AddDemo(CLI::App& app, Action& action) {
  app.add_subcommand("demo", "Sync two SQLite files that it makes, change one, and sync again")->callback([&action] {
    action = DemoCommand;
  });
}

/// CLI11 repeats the arguments that it cannot place, and a URL among them may hold a password.
std::string WithoutUrls(const std::string& message) {
  const bool has_url =
      message.find("://") != std::string::npos || text::Lower(message).find("odbc:") != std::string::npos;
  if (!has_url) return message;
  return "an argument was not expected; a URL goes after an option such as --from or --to";
}

int Main(int argc, char** argv) {
  CLI::App app("dbsync makes tables in one database equal to those in another.", "dbsync");
  app.set_version_flag("--version", "dbsync " DBSYNC_VERSION);
  app.footer("A URL is postgres://..., mysql://..., sqlite:PATH or odbc:STRING.");
  app.require_subcommand(0, 1);
  Action action;
  AddRun(app, action);
  AddDiff(app, action);
  AddCheck(app, action);
  AddInit(app, action);
  AddServe(app, action);
  AddJobs(app, action);
  AddDemo(app, action);
  try {
    const std::vector<std::string> arguments = RouteViantFlags({argv + 1, argv + argc});
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));  // CLI11 takes them backwards.
    if (!action) throw CLI::RequiredError("A command");
    const int status = action();
    Flush();
    return status;
  } catch (const CLI::Success& request) {  // --help or --version
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    Tell("error", WithoutUrls(error.what()) + "\nSee dbsync --help, or dbsync COMMAND --help.");
    return kBadUsage;
  } catch (const std::exception& error) {
    Tell("error", error.what());
    const auto* ours = dynamic_cast<const Error*>(&error);
    if (app.got_subcommand("diff")) return kDiffTrouble;
    return ours == nullptr ? kFailure : ExitStatus(ours->kind());
  }
}

}  // namespace
}  // namespace dbsync::cli

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);  // A closed socket or pipe is an error to report, not the end of the process.
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);  // Its statistics put one lock around every allocation.
  dbsync::cli::OpenLog();
  const int status = dbsync::cli::Main(argc, argv);
  if (dbsync::JoinAbandonedCalls(std::chrono::milliseconds(20))) return status;

  // Returning would wait until the client library gives up, and the user has asked to stop.
  spdlog::debug("a database server does not answer, so its connection is left to the system");
  std::fflush(nullptr);
  std::_Exit(status);
}
