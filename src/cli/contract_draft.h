#pragma once

#include <string>
#include <vector>

#include "transfer/sync.h"

namespace dbsync::cli {

/// A commented contract that syncs `tables`. A URL that may hold a secret is left to the environment.
std::string DraftContract(const std::string& source_url, const std::string& dest_url,
                          const std::vector<TableOutline>& tables);

}  // namespace dbsync::cli
