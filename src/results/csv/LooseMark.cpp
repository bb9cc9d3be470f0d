#include "hitstream/results/csv/LooseMark.h"

#include <string_view>

#include "hitstream/base/Error.h"
#include "hitstream/io/OutputFile.h"

namespace hitstream::results {
namespace {
std::filesystem::path markIn(const std::filesystem::path& folder) { return folder / "only_loose_tracks.txt"; }
}  // namespace

bool isMarkedLoose(const std::filesystem::path& folder) { return std::filesystem::exists(markIn(folder)); }

void markLoose(const std::filesystem::path& folder, bool loose) {
  if (loose) {
    OutputFile mark(markIn(folder));
    mark.write(std::string_view("tracks.csv has only the loose tracks, and events.csv counts those.\n"));
    mark.commit();
    return;
  }
  std::error_code error;
  std::filesystem::remove(markIn(folder), error);
  if (error) throw InputError("cannot remove {}: {}", markIn(folder).string(), error.message());
}

}  // namespace hitstream::results
