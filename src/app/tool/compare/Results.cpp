#include "app/tool/compare/Results.h"

#include "app/tool/compare/CsvFolder.h"
#include "base/Error.h"

namespace hitstream::compare {

std::unique_ptr<Results> openResults(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) return std::make_unique<CsvFolder>(path);
  throw InputError("cannot read {}: {}", path.string(), error ? error.message() : "it is not a folder of tables");
}

}  // namespace hitstream::compare
