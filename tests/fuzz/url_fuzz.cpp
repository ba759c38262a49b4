// Any text is a URL or a contract error, and any password comes out of a URL as it went in.

#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <string>

#include "core/endpoint.h"
#include "core/endpoint/odbc_string.h"
#include "core/error.h"

namespace dbsync {
namespace {

void Require(bool condition) {
  if (!condition) std::abort();
}

void TryAsUrl(const std::string& text) {
  try {
    Require(!ParseEndpoint(text, "/base").Display().empty());
  } catch (const Error& error) {
    Require(error.kind() == ErrorKind::kContract);
  }
}

void TryAsPassword(const std::string& password) {
  std::string escaped;
  for (const unsigned char byte : password) escaped += fmt::format("%{:02X}", byte);
  const Endpoint server = ParseEndpoint("postgres://app:" + escaped + "@db/shop", "");
  Require(server.password == password && server.Display() == "postgres://app@db/shop");

  const Endpoint odbc = ParseEndpoint("odbc:" + JoinOdbcString({{"PWD", password}, {"DSN", "shop"}}), "");
  Require(SplitOdbcString(odbc.database).at(0).value == password && odbc.Display() == "odbc:DSN=shop");
}

}  // namespace
}  // namespace dbsync

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  dbsync::TryAsUrl(text);
  if (size <= 4096 && text.find('\0') == std::string::npos) dbsync::TryAsPassword(text);
  return 0;
}
