#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// What makes a session independent of the server's defaults. Behind a pooler, other clients get the same backend, so
// there a setting is made anew for each transaction.

namespace dbsync::drivers::postgres {

using Settings = std::vector<std::pair<std::string, std::string>>;

/// dbsync's own, for a server of this version. With `watch_client`, the server ends a statement once its client has
/// gone, which it cannot do on every operating system.
Settings OwnSettings(int version, bool watch_client);

/// The settings in libpq's `options`, such as "-c search_path=a,b --work-mem=8MB".
Settings ParseOptions(std::string_view options);

/// The names in a value of search_path.
std::vector<std::string> SplitSearchPath(std::string_view path);

/// Statements that make the settings until the transaction ends. They take no snapshot.
std::string SetLocally(const Settings& settings);

/// A plain SET as a SET LOCAL; nullopt for any other SQL.
std::optional<std::string> AsLocal(std::string_view statement);

}  // namespace dbsync::drivers::postgres
