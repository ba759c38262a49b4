#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace dbsync::cli {

/// The exit statuses of every command but `diff`.
constexpr int kSuccess = 0;
constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

inline int ExitStatus(ErrorKind failure) { return failure == ErrorKind::kContract ? kBadUsage : kFailure; }

/// Writes to standard output. Like `Flush`, it throws if the output is closed or its disk is full.
void Print(std::string_view text);
void Flush();

/// The lines "`label`: `message`". Those after the first start with two blanks.
std::string Message(std::string_view label, std::string_view message);

/// Writes that to standard error.
void Tell(std::string_view label, std::string_view message);

/// `text` on one line, with escapes for the control characters that could drive a terminal.
std::string Printable(std::string_view text);

/// True for the bytes of a UTF-8 character after its first.
bool ContinuesCharacter(char byte);

/// As "1,234,567".
std::string Grouped(std::int64_t number);

/// Lines of aligned cells, each after `indent`. The first `text_columns` are flush left, and the rest flush right.
std::string Tabulate(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns,
                     std::string_view indent = {});

}  // namespace dbsync::cli
