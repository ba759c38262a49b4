#include "cli/job_arguments.h"

#include "core/contract_parser.h"
#include "core/error.h"
#include "core/parser/tables.h"
#include "core/text.h"

namespace dbsync::cli {
namespace {

using Connections = std::map<std::string, Endpoint>;

Endpoint ParseFlag(std::string_view flag, const std::string& url, const Connections& connections) {
  if (connections.contains(url)) return connections.at(url);
  try {
    return ParseEndpoint(url, "");
  } catch (Error& error) {
    error.In(flag);
    throw;
  }
}

/// The same for the same destination, and different for most others, so that unrelated runs do not queue as one job.
std::string IdOf(const Contract& contract) {
  const Endpoint& dest = contract.dest;
  std::string id = dest.engine == Engine::kOdbc ? dest.Display() : std::filesystem::path(dest.database).stem().string();
  if (contract.tables.size() == 1 && contract.tables.front().table != "*") id += ":" + contract.tables.front().table;
  std::erase_if(id, [](char c) { return !text::IsWord(std::string_view(&c, 1), "_-.:"); });
  return id.empty() ? "sync" : id;
}

Contract ContractFromFlags(const JobArguments& arguments, const Connections& connections) {
  Contract contract{.source = ParseFlag("--from", *arguments.from, connections),
                    .dest = ParseFlag("--to", *arguments.to, connections)};
  for (const std::string& table : arguments.names) {
    if (table.empty()) throw Error(ErrorKind::kContract, "a table's name is empty");
    contract.tables.push_back({.table = table});
  }
  if (contract.tables.empty()) contract.tables.push_back({.table = "*"});
  contract.id = IdOf(contract);
  return contract;
}

std::optional<DeleteLimit> ParseDeleteLimit(const std::optional<std::string>& written) {
  if (!written) return std::nullopt;
  try {
    return parser::ReadDeleteLimit({.kind = parser::Node::Kind::kScalar, .text = *written});
  } catch (const Error&) {
    throw Error(ErrorKind::kContract, "--max-deletes " + *written + " is neither a count of rows nor a percentage",
                "Write it as 5000 or as 10%.");
  }
}

}  // namespace

std::vector<Contract> LoadContracts(const JobArguments& arguments) {
  const Connections connections = LoadConnections(arguments.connections);
  if (arguments.from && arguments.to) return {ContractFromFlags(arguments, connections)};
  if (arguments.names.empty()) {
    throw Error(ErrorKind::kContract, "no contract is given", "Name a contract file, or use --from URL --to URL.");
  }
  std::vector<Contract> contracts;
  for (const std::string& path : arguments.names) {
    // "Cannot read" would repeat the URL with its password.
    if (IsDatabaseUrl(path) || path.find("://") != std::string::npos) {
      throw Error(ErrorKind::kContract, "expected a contract file, not a URL", "Use --from URL --to URL.");
    }
    ContractOrigin origin = FileOrigin(path);
    origin.connections = connections;
    contracts.push_back(LoadContract(path, origin));
  }
  return contracts;
}

SyncOptions ToSyncOptions(const JobArguments& arguments) {
  constexpr std::int64_t kMostShards = 10'000;
  const std::vector<std::string_view> parts = text::Split(arguments.shard, '/');
  const std::int64_t index = text::ToInteger(parts.front()).value_or(-1);
  const std::int64_t count = text::ToInteger(parts.back()).value_or(0);
  if (parts.size() != 2 || index < 0 || index >= count || count > kMostShards) {
    throw Error(ErrorKind::kContract, "--shard " + arguments.shard + " is not I/N with I from 0 to N - 1",
                "The four shards of a run are 0/4 to 3/4. N is at most 10000.");
  }
  return {.full = arguments.full,
          .threads = arguments.threads,
          .shard = {static_cast<int>(index), static_cast<int>(count)},
          .max_deletes = ParseDeleteLimit(arguments.max_deletes)};
}

}  // namespace dbsync::cli
