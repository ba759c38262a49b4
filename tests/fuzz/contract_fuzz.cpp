// Any text is a contract or a contract error, and a contract that came over HTTP reaches no file or stored login.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "core/contract_parser.h"
#include "core/error.h"
#include "core/parser/document.h"
#include "core/parser/environment.h"

namespace dbsync {
namespace {

bool IsConfined(const Endpoint& endpoint) {
  const bool is_server = endpoint.engine == Engine::kPostgres || endpoint.engine == Engine::kMysql;
  return is_server && !endpoint.ambient_credentials && endpoint.host.find('/') == std::string::npos;
}

void Try(const std::string& text) {
  // The origin is untrusted so that no input can open a file. That leaves the environment to be expanded apart.
  const ContractOrigin origin{
      .name = "fuzz", .environment = [](const std::string&) { return "postgres://db/shop"; }, .mask_key = "key"};
  parser::Node document = parser::ParseDocument(text, origin.name);
  parser::ExpandEnvironment(document, origin);

  const Contract contract = ParseContract(text, origin);
  if (contract.tables.empty() || !IsConfined(contract.source) || !IsConfined(contract.dest)) std::abort();
}

}  // namespace
}  // namespace dbsync

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    dbsync::Try(std::string(data, data + size));
  } catch (const dbsync::Error& error) {
    if (error.kind() != dbsync::ErrorKind::kContract) std::abort();
  }
  return 0;
}
