// Job files, and the values of --set.

#include "hitstream/job/Description.h"

#include "fuzz/Fuzz.h"

namespace hitstream::test {
using namespace job;

HITSTREAM_FUZZER(input) {
  if (input.find('\n') == std::string_view::npos) {
    require(!parseSetting(std::string(input)).label.empty(), "a setting names a module");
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
}

}  // namespace hitstream::test
