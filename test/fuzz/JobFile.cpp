// Job files, and the values of --set.

#include "hitstream/job/JobFile.h"

#include "fuzz/Fuzz.h"

namespace hitstream::test {

HITSTREAM_FUZZER(input) {
  if (input.find('\n') == std::string_view::npos) {
    require(!parseSetting(std::string(input)).label.empty(), "a setting names a module");
    return;
  }
  const JobFile job = parseJobFile(input, "job.toml");
  require(job.threads.value_or(0) <= kMaxThreads && job.streams.value_or(0) <= kMaxStreams &&
              job.eventsPerLaunch.value_or(1) >= 1,
          "the numbers of [job] are in range");
  for (const ModuleEdit& edit : job.edits) {
    require(!edit.label.empty() && edit.place.starts_with("job.toml:"), "an edit names its module and its line");
  }
}

}  // namespace hitstream::test
