#pragma once

#include <filesystem>
#include <span>

#include "core/endpoint.h"

/// Keeps the URLs of untrusted contracts away from the machine's files and identity. Each function may rewrite the
/// endpoint into a safe form, and throws a contract error if there is none.
namespace dbsync::endpoint {

/// The folders in which an untrusted contract may have files.
using AllowedFolders = std::span<const std::filesystem::path>;

void ConfineServer(Endpoint& endpoint, AllowedFolders folders);
void ConfineMysql(Endpoint& endpoint, AllowedFolders folders);
void ConfineSqlite(Endpoint& endpoint, AllowedFolders folders);
void ConfineOdbc(Endpoint& endpoint, AllowedFolders folders);

}  // namespace dbsync::endpoint
