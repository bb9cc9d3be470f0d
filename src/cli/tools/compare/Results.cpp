#include "hitstream/cli/tools/compare/Results.h"

#include "hitstream/cli/tools/compare/CsvFolder.h"
#include "hitstream/cli/tools/compare/ResultFile.h"

namespace hitstream::compare {

std::unique_ptr<Results> openResults(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return std::make_unique<CsvFolder>(path);
  return std::make_unique<ResultFile>(path);
}

}  // namespace hitstream::compare
