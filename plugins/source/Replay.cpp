#include "Replay.h"

#include <algorithm>

#include "hitstream/base/Checksum.h"
#include "hitstream/base/Coverage.h"
#include "hitstream/base/Error.h"

namespace hitstream::pixel {

std::optional<SkimList> listOfSkims(const std::vector<std::string>& files) {
  const auto skim =
      std::ranges::find_if(files, [](const std::string& file) { return SkimList::find(file).has_value(); });
  if (skim == files.end()) return std::nullopt;
  SkimList skims;
  for (const std::string& file : files) {
    const auto list = SkimList::find(file);
    if (!list) {
      throw InputError("{} is a skim, whose events keep their numbers, but there is no {}", *skim,
                       SkimList::placeFor(file).string());
    }
    skims.read(*list);
  }
  if (skims.rows().empty()) throw InputError("the skim is empty: there is no event in {}", skims.name());
  return skims;
}

EventSelection byPlace(const EventSelection& selection, const SkimList& skims) {
  const std::optional<EventList>& list = selection.list();
  if (!list) return selection;
  Coverage places;
  for (std::uint64_t i = 0; i < list->size(); ++i) places.add(skims.positionOf((*list)[i]) + 1);
  return selection.relisted(EventList(places.text()));
}

InputIdentity identityOf(const SkimList& skims) {
  return {skims.rows().size(), checksumOf(std::as_bytes(std::span(skims.rows())))};
}

}  // namespace hitstream::pixel
