#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string_view>

#include "cli/console.h"
#include "cli/serve.h"
#include "service/support/variable.h"

namespace dbsync::cli {
namespace {

using Flags = std::map<std::string, std::string>;

// Go's syntax: one dash or two, and the value after `=` or a blank.
std::string FlagName(std::string_view argument) {
  const std::size_t dashes = argument.find_first_not_of('-');
  if (dashes != 1 && dashes != 2) return {};
  return std::string(argument.substr(dashes, argument.find('=') - dashes));
}

std::string Folder(std::string_view url) {
  for (const std::string_view prefix : {"file://localhost/", "file:///"}) {
    if (url.starts_with(prefix)) return std::string(url.substr(prefix.size() - 1));
  }
  if (url.starts_with("file://")) return std::string(url.substr(url.find("//") + 2));
  if (url.find("://") == std::string_view::npos) return std::string(url);
  throw Error(ErrorKind::kContract, fmt::format("--url: {}:// is not supported", url.substr(0, url.find("://"))),
              "Give a local folder, as a path or a file:// URL.");
}

std::string Address(const std::string& port) {
  if (!service::support::Variable("DBSYNC_TOKEN").empty()) return ":" + port;
  Tell("note", "listening on loopback only; set DBSYNC_TOKEN to listen on all addresses, as viant/dbsync does");
  return "127.0.0.1:" + port;
}

}  // namespace

std::vector<std::string> RouteViantFlags(std::vector<std::string> arguments) {
  Flags flags = {{"url", "cron"}, {"port", "8080"}, {"statsHistory", "10"}, {"debug", "false"}, {"urlRefresh", ""}};
  const auto is_viants = [&flags](const std::string& argument) { return flags.contains(FlagName(argument)); };
  if (std::ranges::none_of(arguments, is_viants) || !arguments.front().starts_with('-')) return arguments;

  std::vector<std::string> serve = {"serve"};
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    const std::string name = FlagName(*argument);
    if (!flags.contains(name)) {
      serve.push_back(*argument);
    } else if (const std::size_t equals = argument->find('='); equals != std::string::npos) {
      flags[name] = argument->substr(equals + 1);
    } else if (name == "debug") {
      flags[name] = "true";
    } else if (++argument != arguments.end()) {
      flags[name] = *argument;
    } else {
      throw Error(ErrorKind::kContract, fmt::format("--{} needs a value", name));
    }
  }
  if (!flags["urlRefresh"].empty()) Tell("note", "--urlRefresh is not needed: changed files are picked up at once");
  if (flags["debug"].find_first_of("1tT") == 0) serve.emplace_back("--verbose");
  serve.insert(serve.end(), {"--contracts", Folder(flags["url"]), "--listen", Address(flags["port"]), "--history",
                             flags["statsHistory"]});
  return serve;
}

}  // namespace dbsync::cli
