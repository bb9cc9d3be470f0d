#include "app/tool/compare/Results.h"

#include "app/tool/compare/CsvFolder.h"
#include "app/tool/compare/ResultFile.h"

namespace hitstream::compare {

std::unique_ptr<Results> openResults(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return std::make_unique<CsvFolder>(path);
  return std::make_unique<ResultFile>(path);
}

}  // namespace hitstream::compare
