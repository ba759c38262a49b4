#pragma once

#include <string>
#include <string_view>

/// Works round the text that yaml-cpp 0.7 refuses or misreads. Line numbers stay as they are.
/// Each step has a test in yaml_text_test.cpp that fails without it.
namespace dbsync::parser {

/// What to give yaml-cpp for a file's bytes. Throws a contract error for broken UTF-16.
std::string PrepareYaml(std::string_view bytes);

/// The true text of a scalar that yaml-cpp read from prepared text.
std::string RestoreScalar(std::string_view scalar);

/// For text in UTF-8, with no byte order mark.
bool IsJson(std::string_view yaml);

}  // namespace dbsync::parser
