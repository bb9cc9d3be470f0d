#include "hitstream/results/csv/LooseMark.h"

#include <string_view>

#include "hitstream/base/Error.h"
#include "hitstream/io/OutputFile.h"
#include "hitstream/io/Publication.h"

namespace hitstream::results {

std::filesystem::path looseMarkIn(const std::filesystem::path& folder) { return folder / "only_loose_tracks.txt"; }

bool isMarkedLoose(const std::filesystem::path& folder) { return std::filesystem::exists(looseMarkIn(folder)); }

void markLoose(const std::filesystem::path& folder, bool loose) {
  if (loose) {
    OutputFile mark(looseMarkIn(folder));
    mark.write(std::string_view("tracks.csv has only the loose tracks, and events.csv counts those.\n"));
    mark.commit();
    return;
  }
  std::error_code error;
  std::filesystem::remove(Publication::placeOf(looseMarkIn(folder)), error);
  if (error) throw InputError("cannot remove {}: {}", looseMarkIn(folder).string(), error.message());
}

}  // namespace hitstream::results
