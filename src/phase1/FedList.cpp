#include "hitstream/phase1/FedList.h"

#include <fmt/format.h>

#include <algorithm>

#include "hitstream/base/ByteReader.h"
#include "hitstream/base/Files.h"
#include "hitstream/phase1/FedFormat.h"

namespace hitstream::pixel {

FedList FedList::read(const std::filesystem::path& path) {
  // The FED of the pilot blades may be listed, but is not part of the detector.
  constexpr unsigned kPilotFed = 40;
  const auto bytes = readFile(path);
  ByteReader reader(path.string(), bytes);
  const auto count = reader.read<std::uint32_t>("the number of FEDs");
  FedList list;
  for (const unsigned id : reader.readArray<std::uint32_t>(count, "the list of FEDs")) {
    if (id == kPilotFed) continue;
    if (id < kFirstFed || id >= kFirstFed + kFeds) {
      reader.fail(fmt::format("{} is not a pixel FED ({} to {})", id, kFirstFed, kFirstFed + kFeds - 1));
    }
    if (std::ranges::find(list.ids, id) != list.ids.end()) reader.fail(fmt::format("FED {} is listed twice", id));
    list.ids.push_back(id);
  }
  if (list.ids.empty()) reader.fail("no pixel FED is listed");
  return list;
}

}  // namespace hitstream::pixel
