#include "cli/console.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "core/error.h"
#include "core/text.h"

namespace dbsync::cli {
namespace {

[[noreturn]] void ThrowOutputError() {
  throw Error(ErrorKind::kConnection, "cannot write to standard output: " + std::generic_category().message(errno));
}

std::size_t Width(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, ContinuesCharacter));
}

}  // namespace

void Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) ThrowOutputError();
}

void Flush() {
  if (std::fflush(stdout) != 0) ThrowOutputError();
}

std::string Message(std::string_view label, std::string_view message) {
  std::string lines;
  for (const std::string_view line : text::Split(text::Trim(message), '\n')) {
    lines += fmt::format("{} {}\n", lines.empty() ? std::string(label) + ":" : " ", Printable(text::Trim(line)));
  }
  return lines;
}

void Tell(std::string_view label, std::string_view message) { std::fputs(Message(label, message).c_str(), stderr); }

std::string Printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool ends_c1_control = shown.ends_with('\xC2') && byte >= 0x80 && byte < 0xA0;
    if (ends_c1_control) shown.pop_back();
    if (c == '\n') {
      shown += "\\n";
    } else if (byte < ' ' || byte == 0x7F || ends_c1_control) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += c;
    }
  }
  return shown;
}

bool ContinuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

std::string Grouped(std::int64_t number) { return fmt::to_string(fmt::group_digits(number)); }

std::string Tabulate(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns,
                     std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Width(Printable(row[i])));
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Printable(row[i]);
      const std::string padding(widths[i] - Width(cell), ' ');
      line += (i < text_columns ? cell + padding : padding + cell) + "  ";
    }
    table += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return table;
}

}  // namespace dbsync::cli
