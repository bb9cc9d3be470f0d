#include "hitstream/job/RangeOptions.h"

#include <CLI/CLI.hpp>
#include <charconv>

#include "hitstream/job/Options.h"

namespace hitstream {

void declareRanges(CLI::App& group, Options& options) {
  RangeOptions& ranges = options.ranges;
  const auto takeDirectory = [&ranges](const std::string& text) {
    if (text.empty() || text.starts_with("--")) throw InputError("--checkpoint needs a value");
    ranges.checkpoint = text;
  };
  const auto takeEvents = [&ranges](const std::string& text) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), ranges.events);
    if (error != std::errc{} || end != text.data() + text.size() || ranges.events == 0) {
      throw InputError("--rangeEvents takes a whole number of at least 1, not '{}'", text);
    }
  };
  group.add_flag("--mpi", ranges.mpi, "Share the events among the ranks of mpirun or srun");
  group.add_flag("--resume", ranges.resume, "Keep finished ranges of events, and take over those of a killed job");
  group
      .add_option_function<std::string>("--checkpoint", takeDirectory,
                                        "Where finished ranges are kept (default: beside the outputs)")
      ->type_name("DIR");
  group
      .add_option_function<std::string>("--rangeEvents", takeEvents,
                                        "The events in a range (default: by the measured rate)")
      ->type_name("N");
}

}  // namespace hitstream
