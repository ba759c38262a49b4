#include "core/endpoint/options.h"

#include <fmt/format.h>
#include <libpq-fe.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "core/endpoint/misplaced_password.h"
#include "core/error.h"
#include "core/text.h"

namespace dbsync::endpoint {
namespace {

using Words = std::vector<std::string_view>;
using Keywords = std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)>;

/// All of libpq's keywords, with the values that `text` gives them. Null if libpq cannot read it.
Keywords ReadKeywords(const char* text) { return {PQconninfoParse(text, nullptr), PQconninfoFree}; }

void RequireKnown(const Endpoint& endpoint, std::string_view key, std::string_view value, const Words& known) {
  if (std::ranges::find(known, key) != known.end()) return;
  // The "option" may be a part of a password.
  const std::string name = text::Lower(key);
  if (value.find('@') != std::string_view::npos || !endpoint.password.empty() ||
      endpoint.options.contains("sslpassword") || name.starts_with("pass") || name.starts_with("pwd")) {
    throw Error(ErrorKind::kContract, "the URL has an unknown option",
                "Check the options' names. In a password, write ? as %3F and & as %26.");
  }
  throw Error(ErrorKind::kContract, fmt::format("the URL has the unknown option '{}'", key),
              fmt::format("Did you mean '{}'?", text::Nearest(key, known)));
}

bool SetField(Endpoint& endpoint, std::string_view key, const std::string& value) {
  for (const auto& [name, field] : {std::pair("user", &endpoint.user),
                                    {"password", &endpoint.password},
                                    {"host", &endpoint.host},
                                    {"port", &endpoint.port},
                                    {"dbname", &endpoint.database}}) {
    if (key != name) continue;
    *field = value;
    return true;
  }
  return false;
}

void SetPostgresOption(Endpoint& endpoint, std::string_view key, const std::string& value) {
  if (key == "ssl" && value == "true") {  // JDBC's spelling, which libpq's URIs allow.
    endpoint.options["sslmode"] = "require";
    return;
  }
  const Keywords keywords = ReadKeywords("");
  if (!keywords) throw std::bad_alloc();
  Words known;
  for (const PQconninfoOption* option = keywords.get(); option->keyword != nullptr; ++option) {
    known.emplace_back(option->keyword);
  }
  RequireKnown(endpoint, key, value, known);
  endpoint.options[std::string(key)] = value;
}

/// Takes MySQL's names for the modes, and PostgreSQL's.
std::string MysqlTlsMode(const std::string& value) {
  const std::string mode = text::ReplaceAll(text::Lower(value), "-", "_");
  for (const auto& [name, alias] : {std::pair("disabled", "disable"),
                                    {"preferred", "prefer"},
                                    {"required", "require"},
                                    {"verify_ca", "verify_ca"},
                                    {"verify_identity", "verify_full"}}) {
    if (mode == name || mode == alias) return name;
  }
  throw Error(ErrorKind::kContract, "the URL has an unknown ssl-mode",
              "Use disabled, preferred, required, verify_ca or verify_identity.");
}

/// Each MySQL client spells the options in its own way.
std::string MysqlOptionName(std::string_view key) {
  const std::string bare = text::ReplaceAll(text::ReplaceAll(text::Lower(key), "-", ""), "_", "");
  if (bare == "socket" || bare == "unixsocket") return "socket";
  if (bare == "connecttimeout") return "connect_timeout";
  if (bare == "sslrootcert") return "ssl-ca";
  if (bare == "sslmode" || bare == "sslca" || bare == "sslcert" || bare == "sslkey") return "ssl-" + bare.substr(3);
  return std::string(key);
}

void SetMysqlOption(Endpoint& endpoint, std::string_view key, const std::string& value) {
  if (key == "charset") return;  // Common in URLs, and without effect: every session uses utf8mb4.
  const std::string name = MysqlOptionName(key);
  RequireKnown(endpoint, name, value, {"socket", "connect_timeout", "ssl-mode", "ssl-ca", "ssl-cert", "ssl-key"});
  if (name == "connect_timeout" && (text::ToInteger(value).value_or(-1) < 0 || value.size() > 6)) {
    throw Error(ErrorKind::kContract, "the URL's connect_timeout is not a number of seconds");
  }
  endpoint.options[name] = name == "ssl-mode" ? MysqlTlsMode(value) : value;
}

}  // namespace

void SetOption(Endpoint& endpoint, std::string_view key, const std::string& value) {
  if (SetField(endpoint, key, value)) return;
  if (endpoint.engine == Engine::kPostgres) {
    SetPostgresOption(endpoint, key, value);
  } else {
    SetMysqlOption(endpoint, key, value);
  }
}

void CheckServer(Endpoint& endpoint) {
  constexpr int kHighestPort = 65535;
  for (const std::string_view port : text::Split(endpoint.port, ',')) {
    const std::int64_t number = text::ToInteger(port).value_or(0);
    if (!port.empty() && (number < 1 || number > kHighestPort)) {
      throw Error(ErrorKind::kContract, "the URL's port is not a number from 1 to 65535",
                  "If that is a password, the URL lacks its @host.");
    }
  }
  CheckPasswordIsInPlace(endpoint);
  if (endpoint.engine != Engine::kMysql) return;
  if ((endpoint.host + endpoint.port).find(',') != std::string::npos) {
    throw Error(ErrorKind::kContract, "a MySQL URL takes one host");
  }
  if (endpoint.host.starts_with('/')) endpoint.options["socket"] = std::exchange(endpoint.host, "");
  // As in the mysql client: naming a CA implies that the certificate is verified.
  if (endpoint.options.contains("ssl-ca")) endpoint.options.try_emplace("ssl-mode", "verify_ca");
}

Endpoint ParsePostgresKeywords(const std::string& keywords) {
  const Keywords parsed = ReadKeywords(keywords.c_str());
  if (!parsed) {  // libpq's own message may quote the password.
    throw Error(ErrorKind::kContract, "this is neither a URL nor key=value pairs that PostgreSQL knows",
                "Check the keys, and put a value that has spaces in single quotes.");
  }
  Endpoint endpoint{.engine = Engine::kPostgres};
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) SetOption(endpoint, option->keyword, option->val);
  }
  // These fields are shown, and would hold the password if anything but spaces separated the pairs.
  if ((endpoint.host + endpoint.user + endpoint.database).find('=') != std::string::npos) {
    throw Error(ErrorKind::kContract, "one key=value pair runs into the next", "Put a plain blank between them.");
  }
  CheckServer(endpoint);
  return endpoint;
}

}  // namespace dbsync::endpoint
