#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/contract_draft.h"
#include "cli/interrupt.h"

namespace dbsync::cli {
namespace {

void WriteNewFile(const std::string& path, const std::string& text) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "wx"), std::fclose);
  if (!file || std::fputs(text.c_str(), file.get()) == EOF || std::fflush(file.get()) != 0) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(ErrorKind::kConnection, "cannot write " + path + ": " + cause);
  }
}

}  // namespace

int InitCommand(const InitArguments& arguments) {
  const Contract contract = LoadContracts(arguments).front();
  const Interrupt interrupt;
  const std::string draft = DraftContract(
      *arguments.from, *arguments.to, Outline(contract, {.dry_run = true, .suggest_rules = true}, interrupt.token()));
  if (arguments.output.empty()) {
    Print(draft);
  } else {
    WriteNewFile(arguments.output, draft);
  }
  return kSuccess;
}

}  // namespace dbsync::cli
