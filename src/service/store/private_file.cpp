#include "service/store/private_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

#include "core/error.h"

namespace dbsync::service::store {
namespace {

int OpenPrivately(const std::filesystem::path& path) {
  std::filesystem::path folder;
  for (const std::filesystem::path& part : path.parent_path()) {
    folder /= part;
    mkdir(folder.c_str(), S_IRWXU);  // A failure that matters shows in `open`.
  }
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(ErrorKind::kConnection, "cannot write " + path.string() + ": " + cause);
  }
  return descriptor;
}

}  // namespace

PrivateFile::PrivateFile(const std::filesystem::path& path) : descriptor_(OpenPrivately(path)) {}

}  // namespace dbsync::service::store
