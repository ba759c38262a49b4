#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/parser/node.h"

namespace dbsync::parser {

enum class Repeats { kRefuse, kKeep };

/// Reads one YAML or JSON map, with its aliases and merge keys resolved. The nodes refer to `file`, which must
/// outlive them. Throws a contract error for bad syntax, a key given twice, or a document past the limits.
Node ParseDocument(std::string_view text, std::string_view file, Repeats repeats = Repeats::kRefuse);

/// Throws a contract error for a key that any map gives twice.
void RefuseRepeats(const Node& node);

/// The bytes of the file, or as many as show that it is too large. Throws a contract error.
std::string ReadDocumentFile(const std::filesystem::path& path);

}  // namespace dbsync::parser
