#include "service/store/private_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/error.h"

namespace dbsync {

PrivateFile::PrivateFile(const std::filesystem::path& path) {
  std::filesystem::path folder;
  for (const std::filesystem::path& part : path.parent_path()) {
    folder /= part;
    mkdir(folder.c_str(), S_IRWXU);  // A failure that matters shows in `open`.
  }
  descriptor_ = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor_ < 0) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(ErrorKind::kConnection, "cannot write " + path.string() + ": " + cause);
  }
}

PrivateFile::~PrivateFile() { close(descriptor_); }

}  // namespace dbsync
