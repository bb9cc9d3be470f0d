// Raw data from a detector that misbehaves, and events beyond the limits.

#include <algorithm>
#include <ranges>

#include "hitstream/generator/EventGenerator.h"
#include "plugins/support/Backends.h"
#include "plugins/support/Oracles.h"
#include "plugins/support/RawEvents.h"
#include "plugins/support/Toy.h"

namespace hitstream::test {
namespace {
using namespace pixel;
using Pixels = std::vector<LitPixel>;
using Words = std::vector<std::uint32_t>;

/// The FED that the tests damage. Its first module is the first of layer 2, on links 1 and 2.
constexpr unsigned kFed = 1206;
constexpr unsigned kFedsFirstModule = 96;
/// A valid address outside layer 1, with an ADC value of 100.
constexpr unsigned kAddress = 2 << 16 | 100 << 8 | 100;

const generator::EventGenerator& simulator() {
  static const generator::EventGenerator kSimulator(toyDetector());
  return kSimulator;
}

const Detector& detector() { return simulator().conditions(); }

Pixels collisions(std::uint64_t number, double pileup) {
  const generator::Event event = simulator().simulate(1, number, pileup);
  Pixels pixels;
  for (const generator::Pixel& lit : event.pixels) pixels.push_back({lit.module, lit.row, lit.column, lit.adc});
  return pixels;
}

Execution batched(Backend backend) {
  return {.backend = backend, .threads = 2, .streams = 2, .batchSize = 3, .allocator = {.poison = true}};
}

/// A sound event, for the tests to damage and to put beside the damaged ones.
class Trial {
 public:
  explicit Trial(Backend backend) : backend_(backend) {
    REQUIRE_FALSE(sound.vertices.empty());
    REQUIRE(sound.errors.empty());
    REQUIRE(payloads.at(kFed).size() > 10);
  }

  /// The outcomes of damaged events. They are run between sound ones, which they must not touch, one at a time and in
  /// batches, and must be those of the oracles.
  std::vector<Outcome> run(const std::vector<RawBytes>& damaged) const {
    std::vector<RawBytes> events{raw};
    for (const RawBytes& event : damaged) events.insert(events.end(), {event, raw});
    const auto found = reconstruct({backend_}, detector(), events).events;
    CHECK(difference(Chain(detector(), {}, batched(backend_), events).run(events).events, found) == "");
    std::vector<Outcome> outcomes;
    for (std::size_t i = 1; i < events.size(); i += 2) {
      INFO("damaged event " << i / 2);
      CHECK(difference(found[i], expectedOutcome(detector(), events[i], found[i])) == "");
      CHECK(allFinite(found[i]));
      CHECK(difference(found[i + 1], sound) == "");
      outcomes.push_back(found[i]);
    }
    return outcomes;
  }

  /// With words in the middle of the payload of kFed.
  RawBytes withWords(const Words& words) const {
    Payloads changed = payloads;
    Words& payload = changed[kFed];
    payload.insert(payload.begin() + static_cast<std::ptrdiff_t>(payload.size() / 2), words.begin(), words.end());
    return rawEvent(changed);
  }

  /// With the fragment of kFed changed.
  RawBytes withFragment(const std::function<void(std::vector<std::uint64_t>&)>& change) const {
    std::vector<Fragment> fragments = fragmentsOf(payloads);
    change(std::ranges::find(fragments, kFed, &Fragment::fedId)->words);
    return rawEvent(fragments);
  }

  /// With the pixels of one module replaced.
  RawBytes withModule(const Pixels& replacement) const {
    Pixels changed = pixels;
    std::erase_if(changed, [&](const LitPixel& lit) { return lit.module == replacement.front().module; });
    changed.insert(changed.end(), replacement.begin(), replacement.end());
    return rawEvent(payloadsOf(detector(), changed));
  }

  Pixels pixels = collisions(1, 4);
  Payloads payloads = payloadsOf(detector(), pixels);
  RawBytes raw = rawEvent(payloads);
  Outcome sound = reconstruct({}, detector(), std::vector{raw}).events.at(0);

 private:
  Backend backend_;
};

/// Every `step`th pixel along both axes.
Pixels grid(unsigned module, unsigned step) {
  Pixels pixels;
  for (unsigned column = 0; column < kColumns; column += step) {
    for (unsigned row = 0; row < kRows; row += step) pixels.push_back({module, row, column, 100});
  }
  return pixels;
}

std::vector<unsigned> chargesIn(const Outcome& outcome, unsigned module) {
  std::vector<unsigned> charges;
  for (const Cluster& cluster : outcome.clusters) {
    if (cluster.module == module) charges.push_back(cluster.charge);
  }
  return charges;
}

std::vector<std::size_t> countsOf(const Outcome& outcome) {
  return {outcome.counts.modules, outcome.counts.digis, outcome.hits.size(), outcome.tracks.size(),
          outcome.vertices.size()};
}

/// The clusters as a set, apart from where their words lie.
std::vector<std::array<std::uint32_t, 8>> clusterSet(const Outcome& outcome) {
  std::vector<std::array<std::uint32_t, 8>> set;
  for (Cluster cluster : outcome.clusters) {
    cluster.firstDigi = 0;
    set.push_back(std::bit_cast<std::array<std::uint32_t, 8>>(cluster));
  }
  std::ranges::sort(set);
  return set;
}

}  // namespace

BACKEND_TEST("events with nothing in them count zero") {
  const Trial trial(backend);
  Pixels threeLayers = trial.pixels;
  std::erase_if(threeLayers, [](const LitPixel& lit) { return lit.module >= detector().geometry.layerStart[3]; });
  const std::vector<RawBytes> events{
      rawEvent(Payloads{}),
      rawEvent(std::vector<Fragment>{{1200, {}}, {kFed, {}}}),
      rawEvent(Payloads{{1200, {}}, {kFed, {}}}),
      rawEvent(Payloads{{kFed, {payloadWord(1, 26, 0), payloadWord(1, 27, 0), payloadWord(1, 30, 0), 0}}}),
      rawEvent(payloadsOf(detector(), {{200, 5, 5, 0}})),
      rawEvent(payloadsOf(detector(), {{0, 5, 5, 100}, {200, 5, 5, 100}})),
      rawEvent(payloadsOf(detector(), threeLayers))};
  const auto found = trial.run(events);
  using Counts = std::vector<std::size_t>;
  for (std::size_t i = 0; i < 3; ++i) CHECK(countsOf(found[i]) == Counts{0, 0, 0, 0, 0});
  CHECK(countsOf(found[3]) == Counts{0, 4, 0, 0, 0});
  CHECK(countsOf(found[4]) == Counts{1, 2, 0, 0, 0});
  CHECK(countsOf(found[5]) == Counts{2, 4, 2, 0, 0});
  CHECK_FALSE(found[6].tracks.empty());
  CHECK(found[6].vertices.empty());
  for (const Outcome& outcome : found) CHECK(outcome.fragmentErrors.empty());
  // Now whole batches are empty, from the start of the job.
  CHECK(difference(reconstruct(batched(backend), detector(), events).events, found) == "");
}

BACKEND_TEST("a bad word gives an error record and no digi") {
  const auto idOf = [](unsigned link) {
    return detector().geometry.modules[kFedsFirstModule + (link - 1) / kToyLinksPerModule].detectorId;
  };
  constexpr std::uint32_t kNone = WordError::kNoDetector;
  // The word, the type of its error and the detector id.
  using Record = std::array<std::uint32_t, 3>;
  std::vector<Record> records{{payloadWord(4, 25, kAddress), 25, idOf(4)},
                              {payloadWord(3, 25, kAddress), 25, kNone},
                              {payloadWord(4, 26, kAddress), 26, kNone},
                              {payloadWord(4, 27, kAddress), 27, kNone},
                              {payloadWord(4, 28, kAddress), 28, kNone},
                              {payloadWord(4, 29, 3 << 8 | 0b00100), 29, idOf(4)},
                              {payloadWord(47, 29, 0), 29, idOf(47)},
                              {payloadWord(3, 29, 7 << 8 | 0b10001), 29, kNone},
                              {payloadWord(7, 30, 2 << 8), 30, idOf(7)},
                              {payloadWord(7, 30, 1 << 8), 40, idOf(7)},
                              {payloadWord(47, 31, 0), 31, idOf(47)},
                              {payloadWord(0, 31, 0), 31, kNone},
                              {0xffffffff, 31, kNone},
                              {payloadWord(0, 1, kAddress), 35, kNone},
                              {payloadWord(1, 0, kAddress), 36, kNone},
                              {payloadWord(4, 2, 26 << 16 | 100 << 8), 37, idOf(4)},
                              {payloadWord(4, 2, 1 << 8), 37, idOf(4)},
                              {payloadWord(4, 2, 162 << 8), 37, idOf(4)},
                              {payloadWord(3, 1, kAddress), 38, kNone},
                              {payloadWord(48, 8, kAddress), 38, kNone}};
  for (unsigned roc = 9; roc <= 24; ++roc) records.push_back({payloadWord(1, roc, kAddress), 36, kNone});
  for (unsigned link = 49; link <= 63; ++link) records.push_back({payloadWord(link, 1, kAddress), 35, kNone});
  Words words;
  for (const Record& record : records) words.push_back(record[0]);

  const Trial trial(backend);
  const Outcome found = trial.run({trial.withWords(words)}).at(0);
  CHECK(physicsDifference(found, trial.sound) == "");
  REQUIRE(found.errors.size() == records.size());
  for (std::size_t i = 0; i < records.size(); ++i) {
    const WordError& error = found.errors[i];
    CHECK(Record{error.word, static_cast<std::uint32_t>(error.type), error.detectorId} == records[i]);
    CHECK(error.fedId == kFed);
    CHECK(error.position == found.errors[0].position + i);
    CHECK_FALSE(found.digis.at(error.position).valid());
  }
}

BACKEND_TEST("a broken fragment is dropped and reported") {
  const Trial trial(backend);
  const auto found = trial.run({
      trial.withFragment([](auto& words) { words.clear(); }),
      trial.withFragment([](auto& words) { words.back() |= kCrcErrorBit; }),
      trial.withFragment([](auto& words) { words.resize(1); }),
      trial.withFragment([](auto& words) { words.assign(50, header(kFed) | kContinuationBit); }),
      trial.withFragment([](auto& words) { words.assign(50, trailer(50) | kContinuationBit); }),
  });
  CHECK(found[0].hits.size() < trial.sound.hits.size());
  for (std::size_t i = 1; i < found.size(); ++i) {
    Outcome expected = found[0];
    expected.fragmentErrors = {{kFed, i == 1 ? ErrorType::CrcFlag : ErrorType::FragmentTooShort}};
    CHECK(difference(found[i], expected) == "");
  }
}

BACKEND_TEST("a flawed header or trailer is reported and the payload is used") {
  const Trial trial(backend);
  const auto found = trial.run({
      trial.withFragment([](auto& words) { words.front() = kContinuationBit; }),
      trial.withFragment([](auto& words) { words.front() = header(kFed + 1); }),
      trial.withFragment([](auto& words) { words.back() = kContinuationBit; }),
      trial.withFragment([](auto& words) { words.back() = trailer(words.size() + 1); }),
  });
  const std::array types{ErrorType::HeaderMarker, ErrorType::HeaderFedId, ErrorType::TrailerMarker,
                         ErrorType::TrailerLength};
  for (std::size_t i = 0; i < found.size(); ++i) {
    Outcome expected = trial.sound;
    expected.fragmentErrors = {{kFed, types.at(i)}};
    CHECK(difference(found[i], expected) == "");
  }
}

BACKEND_TEST("unlisted FEDs and replaced fragments and the order of fragments change nothing") {
  const Trial trial(backend);
  Payloads extra = trial.payloads;
  for (const unsigned fedId : {0, 40, 1199, 1316, 1349, 1350, 4096}) extra[fedId] = trial.payloads.at(kFed);
  std::vector<Fragment> reordered = fragmentsOf(trial.payloads);
  reordered.push_back({kFed, {kCrcErrorBit}});
  std::ranges::reverse(reordered);
  for (const Outcome& found : trial.run({rawEvent(extra), rawEvent(reordered)})) {
    CHECK(difference(found, trial.sound) == "");
  }
}

BACKEND_TEST("shuffled words give the same clusters") {
  const Trial trial(backend);
  Random random(8, 0);
  Payloads shuffled = trial.payloads;
  for (auto& [fedId, words] : shuffled) shuffle(words, random);
  const Outcome found = trial.run({rawEvent(shuffled)}).at(0);
  CHECK(found.counts.modules == trial.sound.counts.modules);
  CHECK(clusterSet(found) == clusterSet(trial.sound));
}

BACKEND_TEST("a repeated pixel and the corners of a module keep all their charge") {
  const Trial trial(backend);
  const auto found = trial.run(
      {trial.withModule(Pixels(700, {100, 80, 52, 100})), trial.withModule(Pixels(40'000, {100, 159, 415, 255})),
       trial.withModule({{0, 0, 0, 50}, {0, 0, 415, 60}, {0, 159, 0, 70}, {0, 159, 415, 80}})});
  CHECK(chargesIn(found[0], 100) == std::vector{700U * 8400});
  CHECK(chargesIn(found[1], 100) == std::vector{40'000U * 22'970});
  CHECK(chargesIn(found[2], 0) == std::vector{3330U, 4330U, 5330U, 6330U});
}

BACKEND_TEST("with countOnce the repeats of pixels change no hit") {
  const Trial trial(backend);
  Random random(10, 0);
  std::vector<RawBytes> events{trial.raw};
  // The last makes FEDs too large for shared memory.
  for (const std::size_t repeats : {5, 100, 2000}) {
    Payloads payloads = trial.payloads;
    for (auto& [fedId, words] : payloads) {
      std::erase(words, 0);
      for (std::size_t i = 0; i < repeats && !words.empty(); ++i) {
        words.push_back((words[below(random, words.size())] & ~255U) | below(random, 256));
      }
    }
    events.push_back(rawEvent(payloads));
  }
  events.push_back(rawEvent(payloadsOf(detector(), Pixels(2, {200, 5, 5, 40}))));
  const auto found = reconstruct(batched(backend), detector(), events, {.clusters = {{"countOnce", true}}}).events;
  CHECK(difference(found[0], trial.sound) == "");
  for (std::size_t i = 1; i < 4; ++i) CHECK(clusterSet(found[i]) == clusterSet(trial.sound));
  CHECK(found[4].clusters.empty());
  CHECK(reconstruct({backend}, detector(), std::vector{events[4]}).events.at(0).clusters.size() == 1);
}

BACKEND_TEST("with saturate a charge never falls as the pulse rises") {
  Detector steep = toyDetector();
  codesOf(steep, 200, 5, 5).gain = 160;
  std::vector<RawBytes> events;
  for (const unsigned adc : {100, 149, 150, 255}) events.push_back(rawEvent(payloadsOf(steep, {{200, 5, 5, adc}})));
  std::vector<unsigned> charges;
  for (const Outcome& found : reconstruct({backend}, steep, events, {.clusters = {{"saturate", true}}}).events) {
    charges.push_back(found.clusters.at(0).charge);
  }
  CHECK(charges == std::vector{42'240U, 65'270U, 65'535U, 65'535U});
}

BACKEND_TEST("a fragment of another trigger can be an error, and fillers can be none") {
  const Trial trial(backend);
  const std::vector events{trial.withFragment([](auto& words) { words.front() |= std::uint64_t{8} << 32; }),
                           trial.withWords({payloadWord(1, 26, 0), payloadWord(1, 27, 0), payloadWord(1, 28, 0)}),
                           trial.raw};
  const Settings strict{.clusters = {{"checkTriggers", true}, {"recordFillers", false}}};
  const auto found = reconstruct({backend}, detector(), events, strict).events;
  Outcome expected = trial.sound;
  expected.fragmentErrors = {{kFed, ErrorType::EventNumberMismatch}};
  CHECK(difference(found[0], expected) == "");
  REQUIRE(found[1].errors.size() == 1);
  CHECK(found[1].errors[0].type == ErrorType::FifoNearlyFull);
  CHECK(difference(found[2], trial.sound) == "");
  CHECK(difference(trial.run({events[0]}).at(0), trial.sound) == "");
}

BACKEND_TEST("hundreds of thousands of filler words give the same tracks") {
  constexpr std::size_t kFillers = 330'000;
  Words fillers(kFillers);
  for (std::size_t i = 0; i < kFillers; ++i)
    fillers[i] = std::array{0U, payloadWord(0, 26, 0), payloadWord(0, 27, 0)}[i % 3];
  const Trial trial(backend);
  const Outcome found = trial.run({trial.withWords(fillers)}).at(0);
  CHECK(physicsDifference(found, trial.sound) == "");
  CHECK(found.counts.digis == trial.sound.counts.digis + kFillers);
  CHECK(found.errors.size() == kFillers / 3 * 2);
}

BACKEND_TEST("a crowded module and a fully lit one and a noisy column are kept whole") {
  const Trial trial(backend);
  Random random(9, 0);
  Pixels lit = grid(100, 1);
  shuffle(lit, random);
  Pixels column;
  for (unsigned row = 0; row < kRows; ++row) column.push_back({100, row, 200, 100});
  const auto found = trial.run({trial.withModule(grid(100, 2)), trial.withModule(grid(100, 1)), trial.withModule(lit),
                                trial.withModule(column)});
  CHECK(chargesIn(found[0], 100) == std::vector(kRows * kColumns / 4, 8400U));
  CHECK(chargesIn(found[1], 100) == std::vector{kRows * kColumns * 8400});
  CHECK(chargesIn(found[2], 100) == std::vector{kRows * kColumns * 8400});
  CHECK(chargesIn(found[3], 100) == std::vector{kRows * 8400});
}

BACKEND_TEST("over 50000 hits in one layer are kept and give no track") {
  const Trial trial(backend);
  std::vector<RawBytes> events;
  for (const unsigned layer : {0, 1}) {
    Pixels pixels;
    for (unsigned module = 0; module < 50; ++module) {
      std::ranges::copy(grid(detector().geometry.layerStart[layer] + module, 8), std::back_inserter(pixels));
    }
    events.push_back(rawEvent(payloadsOf(detector(), pixels)));
  }
  for (const Outcome& found : trial.run(events)) {
    CHECK(countsOf(found) == std::vector<std::size_t>{50, 52'000, 52'000, 0, 0});
  }
}

BACKEND_TEST("an event beyond a limit is refused and the others are untouched") {
  const RawBytes small = rawEvent(payloadsOf(detector(), collisions(2, 1)));
  Payloads payloads = payloadsOf(detector(), collisions(3, 25));
  payloads[kFed].insert(payloads[kFed].end(), 5000, payloadWord(0, 27, 0));
  const RawBytes large = rawEvent(payloads);
  const std::vector<RawBytes> events{small, large, small, large, large, large, small};
  const std::vector<Outcome> whole = reconstruct({}, detector(), events).events;
  REQUIRE_FALSE(whole[0].vertices.empty());
  std::vector<Outcome> cut = whole;
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (events[i] == large) cut[i] = {.refused = true};
  }

  const auto run = [&](Parameters Settings::* module, const char* name, std::size_t limit) {
    Settings settings;
    (settings.*module).set(name, static_cast<std::int64_t>(limit));
    return Chain(detector(), settings, batched(backend), events).run(events).events;
  };
  const auto checkLimit = [&](Parameters Settings::* module, const char* name, std::size_t needed) {
    INFO(name);
    CHECK(difference(run(module, name, needed), whole) == "");
    CHECK(difference(run(module, name, needed - 1), cut) == "");
  };
  checkLimit(&Settings::clusters, "maxWords", whole[1].digis.size());
  checkLimit(&Settings::clusters, "maxErrors", whole[1].errors.size());
  checkLimit(&Settings::clusters, "maxClusters", whole[1].clusters.size());
  checkLimit(&Settings::tracks, "maxNtuplets", whole[1].tracks.size());
  checkLimit(&Settings::vertices, "maxTracks", whole[1].vertexTracks.size());
  // The backend needs exactly the limits that the CPU does.
  for (const char* name : {"maxConnections", "maxMillionCombinations"}) {
    const auto needed = std::ranges::partition_point(std::views::iota(1, 1 << 15), [&](std::int64_t limit) {
      const std::vector one{large};
      return reconstruct({}, detector(), one, {.tracks = {{name, limit}}}).events.at(0).refused;
    });
    checkLimit(&Settings::tracks, name, *needed);
  }
  // Wherever this limit falls, the backend refuses the events that the CPU does, and leaves the others whole.
  std::size_t refusals = 0;
  for (const std::int64_t limit : {2, 12, 20, 200}) {
    Settings settings;
    settings.tracks.set("maxDoubletsPerHit", limit);
    const std::vector<Outcome> found = reconstruct(batched(backend), detector(), events, settings).events;
    std::vector<Outcome> expected = whole;
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i].refused) expected[i] = {.refused = true};
      refusals += found[i].refused ? 1 : 0;
    }
    CHECK(difference(found, expected) == "");
  }
  CHECK(refusals >= events.size());
  CHECK(refusals <= 3 * events.size());
}

}  // namespace hitstream::test
