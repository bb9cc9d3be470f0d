#include <map>

#include "Modules.h"
#include "hitstream/base/Files.h"
#include "hitstream/base/Log.h"
#include "hitstream/framework/state/Accumulator.h"
#include "hitstream/phase1/ExpectedCounts.h"
#include "hitstream/phase1/FileNames.h"

namespace hitstream::pixel {
namespace {

struct CountsByEntry {
  void operator+=(const CountsByEntry& other) { counts.insert(other.counts.begin(), other.counts.end()); }

  template <class F>
  void visit(F&& f) {
    f(counts);
  }

  std::map<std::uint64_t, EventCounts> counts;
};

/// Writes the counts of every entry of the input, for later validation.
class ExpectedOutput : public Accumulator<CountsByEntry> {
 public:
  ExpectedOutput() {
    for (const char* name : kCountFileNames)
      usesFile({FileUse::Kind::Output, std::filesystem::path(directory_) / name});
  }

  void divide(bool gathers) override {
    Accumulator::divide(gathers);
    writes_ = gathers;
  }

  void begin() override {
    if (writes_) makeDirectory(directory_);
  }

  void produce(Step& step) const { sum(step).counts.emplace(step.event().entry, step.get(counts_)); }

  void finish(const JobEnd& end) override {
    const auto all = total().counts;
    std::vector<EventCounts> counts;
    for (auto next = all.begin(); next != all.end() && next->first == counts.size(); ++next)
      counts.push_back(next->second);
    // A stream that was not read to its end may hold more.
    const bool sawEnd = source().entries() || source().supply().ended;
    if (sawEnd && counts.size() == source().entries().value_or(end.events) && counts.size() == all.size()) {
      writeExpectedCounts(directory_, counts);
    } else if (end.interrupted) {
      report("No expected counts are written, since the job was interrupted");
    } else {
      throw InputError(
          "no expected counts are written to {}: they must cover every event of the input, but event {} was not "
          "reconstructed",
          directory_, counts.size() + 1);
    }
  }

 private:
  Reads<EventCounts> counts_ = input("counts");
  std::string directory_ = parameter<std::string>("directory", ".", incidental({"where the three files go"}));
  bool writes_ = true;
};

}  // namespace

void addExpectedOutput(Registry& registry) {
  registry.add<ExpectedOutput>("ExpectedOutput", "writes the files of expected counts");
}

}  // namespace hitstream::pixel
