#pragma once

#include <string>

#include "cli/job_arguments.h"

/// Each command returns its exit status, or throws an `Error` that `main` reports.
namespace dbsync::cli {

int RunCommand(const JobArguments& arguments);

struct DiffArguments : JobArguments {
  std::string format = "text";  ///< Or csv or jsonl, which stream every differing row.
  int show = 10;                ///< How many differing rows of each table the text shows.
};

/// As diff(1): 0 if nothing differs, 1 if something does, and this for any trouble.
constexpr int kDiffTrouble = 2;

int DiffCommand(const DiffArguments& arguments);

struct CheckArguments : JobArguments {
  bool offline = false;
};

int CheckCommand(const CheckArguments& arguments);

struct InitArguments : JobArguments {
  std::string output;  ///< A file that does not exist yet; empty for standard output.
};

int InitCommand(const InitArguments& arguments);

int DemoCommand();

}  // namespace dbsync::cli
