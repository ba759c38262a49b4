#include "core/parser/viant_connection.h"

#include <fmt/format.h>

#include <map>

#include "core/endpoint/odbc_string.h"
#include "core/parser/access.h"
#include "core/parser/document.h"
#include "core/parser/viant_descriptor.h"
#include "core/text.h"

namespace dbsync::parser {
namespace {

namespace fs = std::filesystem;
using Parameters = std::map<std::string, std::string>;

const Node* EitherKey(Fields& fields, std::string_view first, std::string_view second) {
  const Node* other = fields.GetText(second);
  const Node* node = fields.GetText(first);
  return node == nullptr ? other : node;
}

std::string WithoutFileScheme(const std::string& url) { return url.starts_with("file://") ? url.substr(7) : url; }

/// Where the file that `credentials` names may be, in order.
std::vector<fs::path> CredentialPlaces(const Node& node, const ContractOrigin& origin) {
  fs::path name = WithoutFileScheme(node.text);
  if (!name.has_extension()) name += ".json";
  if (!origin.trusted) {
    if (origin.credentials_folder.empty() || !text::IsWord(node.text, "_-.") || node.text.starts_with('.')) {
      node.Fail("a contract sent over HTTP may only name a file in the server's credentials folder",
                "Give a bare name, and start serve with --credentials DIR.");
    }
    return {origin.credentials_folder / name};
  }
  const fs::path home = origin.environment ? origin.environment("HOME").value_or("") : "";
  if (node.text.starts_with("~/")) return {home / name.string().substr(2)};
  return {name, home / ".secret" / name, origin.folder / name, origin.credentials_folder / name};
}

void ReadCredentials(const Node& node, const ContractOrigin& origin, Parameters& parameters) {
  for (const fs::path& path : CredentialPlaces(node, origin)) {
    if (std::error_code error; !fs::exists(path, error)) continue;
    const std::string name = path.filename();
    const Node document = node.WithPlace([&] { return ParseDocument(ReadDocumentFile(path), name); });
    Fields fields(document);
    if (fields.GetText("Password") == nullptr && fields.Get("EncryptedPassword") != nullptr) {
      node.Fail(name + " has only an EncryptedPassword, which dbsync cannot read",
                "Add the clear text as Password, and make the file readable by its owner alone.");
    }
    fields.Read("Username", parameters["username"], &Node::Text);
    fields.Read("Password", parameters["password"], &Node::Text);
    return;
  }
  node.Fail("there is no such credentials file", origin.trusted ? "Give its path, or put it in ~/.secret." : "");
}

/// Replaces each `[name]` that `parameters` has. What it puts in is not looked at again.
std::string Fill(std::string_view pattern, const Parameters& parameters) {
  constexpr std::size_t kLongest = 65536;
  std::string filled;
  for (std::size_t close = pattern.find(']'); close != std::string_view::npos; close = pattern.find(']')) {
    const std::string_view piece = pattern.substr(0, close + 1);
    const std::size_t open = piece.rfind('[');
    const auto found = open == std::string_view::npos
                           ? parameters.end()
                           : parameters.find(text::Lower(piece.substr(open + 1, close - open - 1)));
    filled += found == parameters.end() ? std::string(piece) : std::string(piece.substr(0, open)) + found->second;
    if (filled.size() > kLongest) throw Error(ErrorKind::kContract, "the parameters make it longer than 64 KiB");
    pattern.remove_prefix(close + 1);
  }
  return filled.append(pattern);
}

/// Runs after the descriptor is parsed, so that a login may hold any character, and never lands in a field that
/// is shown.
void FillLogin(Endpoint& endpoint, const Parameters& login) {
  const auto fill = [&login](const std::string& field, const std::string& name) {
    if (!login.contains(name) && field == "[" + name + "]") {
      throw Error(ErrorKind::kContract, fmt::format("nothing fills [{}]", name), "Add the key credentials.");
    }
    return login.contains(name) ? Fill(field, {{name, login.at(name)}}) : field;
  };
  endpoint.user = fill(endpoint.user, "username");
  endpoint.password = fill(endpoint.password, "password");
  if (endpoint.engine != Engine::kOdbc || login.empty()) return;
  std::vector<OdbcAttribute> attributes = SplitOdbcString(endpoint.database);
  for (OdbcAttribute& attribute : attributes) attribute.value = Fill(attribute.value, login);
  endpoint.database = JoinOdbcString(attributes);
}

std::optional<ViantConnection> ReadDescriptor(Fields& side, const ContractOrigin& origin) {
  const Node* driver = EitherKey(side, "driverName", "driver");
  const Node* descriptor = EitherKey(side, "descriptor", "dsn");
  const Node* credentials = side.GetText("credentials");
  Parameters parameters;
  if (const Node* given = side.Get("parameters")) {
    for (const Node& entry : given->Entries()) parameters[text::Lower(entry.key)] = entry.text;
  }
  if (driver == nullptr && descriptor == nullptr) return std::nullopt;
  if (driver == nullptr) descriptor->Fail("it needs a driverName beside it");

  Parameters login;
  for (const char* name : {"username", "password"}) login.insert(parameters.extract(name));
  // The driver comes first, as some that we refuse have no descriptor, and credentials of another form.
  Endpoint endpoint = (descriptor == nullptr ? driver : descriptor)->WithPlace([&] {
    return ParseGoDescriptor(driver->text, descriptor == nullptr ? "" : Fill(descriptor->text, parameters),
                             origin.folder);
  });
  if (descriptor == nullptr) driver->Fail("it needs a descriptor beside it");
  if (credentials != nullptr && endpoint.engine != Engine::kSqlite) ReadCredentials(*credentials, origin, login);
  return descriptor->WithPlace([&] {
    FillLogin(endpoint, login);
    return ViantConnection{Admit(endpoint, origin), parameters["dbname"]};
  });
}

void ReadInitSql(Fields& side, const ContractOrigin& origin, Endpoint& endpoint) {
  const Node* statements = side.Get("initSQL");
  if (statements == nullptr || statements->Items().empty()) return;
  // SQLite's ATTACH reads any file, and on a named connection the SQL would run with the operator's rights.
  const bool is_server = endpoint.engine == Engine::kPostgres || endpoint.engine == Engine::kMysql;
  if (!origin.trusted && (!is_server || endpoint.ambient_credentials)) {
    statements->Fail("a contract sent over HTTP may use it only with a PostgreSQL or MySQL connection of its own");
  }
  endpoint.init_sql = statements->Names();
}

std::optional<ViantConnection> ReadConnectionFile(const Node& url, const ContractOrigin& origin) {
  if (!origin.trusted) url.Fail("a contract sent over HTTP may not read a connection from a file");
  const std::string path = WithoutFileScheme(url.text);
  std::error_code error;
  const fs::path file = fs::exists(path, error) ? fs::path(path) : origin.folder / path;
  if (!fs::exists(file, error)) url.Fail("this is neither a database URL nor a file");
  const Node document = url.WithPlace([&] { return ParseDocument(ReadDocumentFile(file), path); });
  Fields fields(document);
  std::optional<ViantConnection> connection = ReadDescriptor(fields, origin);
  if (!connection) document.Fail("expected the keys driverName and descriptor");
  ReadInitSql(fields, origin, connection->endpoint);
  return connection;
}

}  // namespace

std::optional<ViantConnection> ReadViantConnection(Fields& side, const ContractOrigin& origin) {
  const Node* url = side.GetText("url");
  std::optional<ViantConnection> connection = ReadDescriptor(side, origin);
  if (!connection && url != nullptr) {
    const bool is_file = !IsDatabaseUrl(url->text) && !origin.connections.contains(url->text);
    connection = is_file ? ReadConnectionFile(*url, origin)
                         : ViantConnection{url->WithPlace([&] { return ResolveEndpoint(url->text, origin); })};
  }
  if (connection) ReadInitSql(side, origin, connection->endpoint);
  return connection;
}

}  // namespace dbsync::parser
