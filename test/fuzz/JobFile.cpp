// Job files, and the values of --set.

#include "hitstream/job/Description.h"

#include "fuzz/Fuzz.h"

namespace hitstream::test {
using namespace job;

HITSTREAM_FUZZER(input) {
  if (input.find('\n') == std::string_view::npos) {
    const Description change = parseSetting(std::string(input));
    require(change.edits.empty() ? !change.paths.empty() || change.select || change.inputRate
                                 : !change.edits.front().label.empty(),
            "a setting names a module or a key of the menu");
    return;
  }
  const Description job = parseJobFile(input, "job.toml");
  require(job.threads.value_or(0) <= kMaxThreads && job.streams.value_or(0) <= kMaxStreams &&
              job.eventsPerLaunch.value_or(1) >= 1,
          "the numbers of [job] are in range");
  for (const Edit& edit : job.edits) {
    require(edit.label.empty() == edit.defaults.contains("events") && edit.place.starts_with("job.toml:"),
            "an edit names its line, and its module unless it chooses events");
  }
  if (const auto menu = job.menu()) {
    for (const Path& path : menu->paths())
      require(path.prescale != 0 && Expression::isName(path.name), "a path is sound");
  }
}

}  // namespace hitstream::test
