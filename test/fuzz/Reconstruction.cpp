// All of the reconstruction on the CPU, held against the oracles. An input is a choice of job and of a sound event,
// and a list of edits to that event's fragments.

#include <algorithm>

#include "fuzz/Fuzz.h"
#include "hitstream/generator/EventGenerator.h"
#include "plugins/support/Oracles.h"
#include "plugins/support/RawEvents.h"
#include "plugins/support/Toy.h"

namespace hitstream::test {
namespace {

struct Edit {
  enum class Kind : std::uint8_t { Flip, Insert, Echo, Repeat, Erase, Cut, Readdress, Count };

  std::uint8_t kind;
  std::uint8_t fragment;
  std::uint16_t position;
  std::uint32_t value;
};

/// The words of a fragment have 64 bits, and so hold two payload words.
void apply(const Edit& edit, Fragment& fragment) {
  constexpr std::uint32_t kMostRepeats = 2048;
  auto& words = fragment.words;
  if (words.empty()) words.push_back(0);
  const auto at = words.begin() + static_cast<std::ptrdiff_t>(edit.position / 2 % words.size());
  const std::uint64_t value = std::uint64_t{edit.value} << (edit.position % 2 * 32);
  switch (static_cast<Edit::Kind>(edit.kind % static_cast<unsigned>(Edit::Kind::Count))) {
    case Edit::Kind::Flip:
      *at ^= value;
      break;
    case Edit::Kind::Insert:
      words.insert(at + 1, value);
      break;
    case Edit::Kind::Echo:
      words.insert(at + 1, *at ^ value);
      break;
    case Edit::Kind::Repeat:
      words.insert(at, edit.value % kMostRepeats, std::uint64_t{*at});
      break;
    case Edit::Kind::Erase:
      words.erase(at);
      break;
    case Edit::Kind::Cut:
      words.erase(at, words.end());
      break;
    default:
      fragment.fedId = (fragment.fedId ^ edit.value) % (pixel::kMaxFedId + 1);
  }
}

struct Bench {
  /// The instrumented plugins lie beside the fuzzer.
  Execution execution{.allocator = {.caching = false, .poison = true}, .plugins = programDirectory()};
  generator::EventGenerator simulator{toyDetector()};
  std::array<Settings, 2> settings{
      Settings{},
      {.clusters = {{"layer1ClusterThreshold", 0}, {"clusterThreshold", 0}},
       .tracks = {{"fit", std::string("riemann")}, {"fitHits", 5}, {"earlyFishbone", false}, {"lateFishbone", true}},
       .vertices = {{"method", std::string("iterative")}, {"minHits", 3}}}};
  std::array<Chain, 2> chains{Chain(simulator.conditions(), settings[0], execution, {}),
                              Chain(simulator.conditions(), settings[1], execution, {})};
  std::array<std::vector<Fragment>, 2> events{fragmentsOf({{1200, {}}, {1206, {}}, {1315, {}}}), collision()};

  std::vector<Fragment> collision() const {
    const generator::Event event = simulator.simulate(1, 1, 0);
    std::vector<LitPixel> pixels;
    for (const generator::Pixel& lit : event.pixels) pixels.push_back({lit.module, lit.row, lit.column, lit.adc});
    return fragmentsOf(payloadsOf(simulator.conditions(), pixels));
  }
};

Bench& bench() {
  static Bench instance;
  return instance;
}

}  // namespace

/// libFuzzer follows only the libraries that are loaded before it starts.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {  // NOLINT(readability-identifier-naming)
  bench();
  return 0;
}

/// No edit spoils the framing of the event, so here an InputError is a fault too.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                      std::size_t size) {  // NOLINT(readability-identifier-naming)
  std::string_view input(reinterpret_cast<const char*>(data), size);
  const unsigned choice = take<std::uint8_t>(input);
  const unsigned job = choice % 2;
  std::vector<Fragment> fragments = bench().events[choice / 2 % 2];
  while (!input.empty()) {
    const auto edit = take<Edit>(input);
    apply(edit, fragments[edit.fragment % fragments.size()]);
  }
  const RawBytes raw = rawEvent(fragments);
  const Outcome found = bench().chains[job].warmUp(std::vector{raw}).events.at(0);
  const std::string wrong =
      difference(found, expectedOutcome(bench().simulator.conditions(), raw, found, bench().settings[job]));
  if (!wrong.empty()) throw Error("the oracles disagree: {}", wrong);
  require(allFinite(found), "the results are finite");
  return 0;
}

}  // namespace hitstream::test
