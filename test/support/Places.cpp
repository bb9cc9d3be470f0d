#include "support/Places.h"

#include <cstdlib>

#include "hitstream/base/Error.h"
#include "hitstream/base/Files.h"
#include "hitstream/io/OutputFile.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace fs = std::filesystem;

std::optional<fs::path> sharedData(const std::string& name) {
  const char* chosen = std::getenv("HITSTREAM_TEST_DATA");
  const fs::path path = fs::path(chosen != nullptr ? chosen : HITSTREAM_SHARED_DATA) / name;
  if (fs::is_directory(path)) return fs::absolute(path);
  skip("there is no data set at " + path.string());
  return std::nullopt;
}

fs::path buildDirectory() { return programDirectory().parent_path(); }

TemporaryDirectory::TemporaryDirectory() {
  std::string name = fs::temp_directory_path() / "hitstream-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot make the directory {}", name);
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string readText(const fs::path& path) {
  const auto bytes = readFile(path);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

void writeText(const fs::path& path, const std::string& text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace hitstream::test
