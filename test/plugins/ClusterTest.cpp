// From raw data to hits.

#include <algorithm>
#include <cmath>

#include "plugins/support/Backends.h"
#include "plugins/support/Oracles.h"
#include "plugins/support/RawEvents.h"
#include "plugins/support/Targets.h"
#include "plugins/support/Toy.h"

namespace hitstream::test {
namespace {
using namespace pixel;
using Pixels = std::vector<LitPixel>;

/// Modules of the toy detector. That of layer 2 has its centre at (6.8, 0, 3.35), and its axes along y and z.
constexpr unsigned kInLayer1 = 5;
constexpr unsigned kInLayer2 = 100;

/// The outcomes must also be those of the oracle.
std::vector<Outcome> clusterRaw(Backend backend, const Detector& detector, const std::vector<RawBytes>& raw,
                                const Parameters& parameters = {}) {
  std::vector<Outcome> found = reconstruct({backend}, detector, raw, {.clusters = parameters}).events;
  for (std::size_t i = 0; i < raw.size(); ++i) {
    INFO("event " << i + 1);
    CHECK(difference(found[i], expectedOutcome(detector, raw[i], found[i], {.clusters = parameters})) == "");
  }
  return found;
}

std::vector<Outcome> cluster(Backend backend, const Detector& detector, const std::vector<Pixels>& events,
                             const Parameters& parameters = {}) {
  std::vector<RawBytes> raw;
  raw.reserve(events.size());
  for (const Pixels& pixels : events) raw.push_back(rawEvent(payloadsOf(detector, pixels)));
  return clusterRaw(backend, detector, raw, parameters);
}

using Numbers = std::vector<unsigned>;

Numbers clusterCharges(const Outcome& outcome) {
  Numbers charges;
  for (const Cluster& found : outcome.clusters) charges.push_back(found.charge);
  return charges;
}

Numbers fieldsOf(const Digi& digi) { return {digi.module, digi.row, digi.column, digi.charge}; }

Pixels rowOfPixels(unsigned module, unsigned length, unsigned adc) {
  Pixels pixels;
  for (unsigned column = 0; column < length; ++column) pixels.push_back({module, 20, 10 + column, adc});
  return pixels;
}

/// Clumps from single pixels to dense tangles, with repeated pixels, in a few modules.
Pixels randomClumps(Random& random, const Numbers& modules, unsigned clumps) {
  Pixels pixels;
  for (unsigned clump = 0; clump < clumps; ++clump) {
    const unsigned module = modules[below(random, modules.size())];
    const unsigned row = below(random, kRows);
    const unsigned column = below(random, kColumns);
    const unsigned side = 1 + below(random, random.chance(0.03) ? 40 : 5);
    for (unsigned count = 1 + below(random, side * side * 2 / 3 + 1); count > 0; --count) {
      pixels.push_back(
          {module, (row + below(random, side)) % kRows, (column + below(random, side)) % kColumns, below(random, 256)});
    }
  }
  return pixels;
}

/// Events from a few words to tens of thousands in one FED, with the words in order, grouped by module or shuffled.
std::vector<Pixels> randomEvents(Random& random, const Numbers& modules) {
  std::vector<Pixels> events;
  for (const unsigned clumps : {3, 40, 300, 1500}) {
    Pixels pixels = randomClumps(random, modules, clumps);
    shuffle(pixels, random);
    events.push_back(pixels);
    std::ranges::stable_sort(pixels, {}, &LitPixel::module);
    events.push_back(pixels);
    std::ranges::sort(pixels, {}, [](const LitPixel& lit) { return std::tuple(lit.module, lit.column, lit.row); });
    events.push_back(pixels);
  }
  return events;
}

void randomiseGains(Detector& detector, const Numbers& modules, Random& random) {
  detector.gains.scale.lowestGain = 0.7F;
  detector.gains.scale.gainStep = 10.F / 253;
  detector.gains.scale.lowestPedestal = -3;
  detector.gains.scale.pedestalStep = 0.17F;
  for (const unsigned module : modules) {
    for (unsigned i = 0; i < 2 * kColumns; ++i) {
      codesOf(detector, module, i % 2 * kRocRows, i / 2) = {static_cast<std::uint8_t>(random.bits()),
                                                            static_cast<std::uint8_t>(random.bits())};
    }
  }
}

}  // namespace

BACKEND_TEST("two touching pixels are one cluster") {
  const auto pair = [](unsigned row, unsigned column, unsigned otherRow, unsigned otherColumn) {
    return Pixels{{kInLayer2, row, column, 100}, {kInLayer2, otherRow, otherColumn, 200}};
  };
  const auto found = cluster(backend, toyDetector(),
                             {pair(10, 20, 11, 20), pair(10, 20, 10, 21), pair(10, 20, 11, 21), pair(10, 20, 9, 21),
                              pair(79, 51, 80, 52), pair(10, 20, 10, 20), pair(10, 20, 12, 20), pair(10, 22, 10, 20),
                              pair(159, 20, 0, 21), pair(10, 415, 11, 0), pair(0, 0, 159, 415)});
  for (std::size_t i = 0; i < found.size(); ++i) {
    INFO("pair " << i);
    CHECK(clusterCharges(found[i]) == (i < 6 ? Numbers{26'200} : Numbers{8400, 17'800}));
    CHECK(found[i].counts.modules == 1);
    CHECK(found[i].counts.digis == 2);
  }
  const Cluster& c = found[3].clusters.at(0);
  CHECK(Numbers{c.module, c.firstRow, c.lastRow, c.firstColumn, c.lastColumn} == Numbers{kInLayer2, 9, 10, 20, 21});
  CHECK(Numbers{c.firstRowCharge, c.lastRowCharge, c.firstColumnCharge, c.lastColumnCharge} ==
        Numbers{17'800, 8400, 8400, 17'800});
}

BACKEND_TEST("a word gives the pixel that its address and its ROC's place say") {
  // Row 3 and column 5 of a ROC, with an ADC value of 100.
  constexpr unsigned kLayer1Address = 5 << 15 | 3 << 8 | 100;
  constexpr unsigned kAddress = 2 << 16 | 155 << 8 | 100;
  // ROCs 1 and 10 of a module in layer 1, of one in each half of a ladder of layer 2, and of a forward one.
  const Payloads payloads{{1200, {payloadWord(1, 2, kLayer1Address), payloadWord(2, 3, kLayer1Address)}},
                          {1206,
                           {payloadWord(10, 2, kAddress), payloadWord(11, 3, kAddress), payloadWord(13, 2, kAddress),
                            payloadWord(14, 3, kAddress)}},
                          {1315, {payloadWord(46, 2, kAddress), payloadWord(47, 3, kAddress)}}};
  const Outcome found = clusterRaw(backend, toyDetector(), {rawEvent(payloads)}).at(0);
  std::vector<Numbers> digis;
  for (const Digi& digi : found.digis) digis.push_back(fieldsOf(digi));
  CHECK(digis == std::vector<Numbers>{{0, 156, 57, 8330},
                                      {0, 3, 306, 8330},
                                      {99, 3, 358, 8400},
                                      {99, 156, 109, 8400},
                                      {100, 156, 57, 8400},
                                      {100, 3, 306, 8400},
                                      {1855, 3, 358, 8400},
                                      {1855, 156, 109, 8400}});
}

BACKEND_TEST("a cluster must exceed the charge cut") {
  // An ADC value of 0 gives the lowest charge, 100.
  const auto found = cluster(backend, toyDetector(),
                             {rowOfPixels(kInLayer1, 20, 0), rowOfPixels(kInLayer1, 21, 0),
                              rowOfPixels(kInLayer2, 40, 0), rowOfPixels(kInLayer2, 41, 0)});
  CHECK(clusterCharges(found[0]) == Numbers{});
  CHECK(clusterCharges(found[1]) == Numbers{2100});
  CHECK(clusterCharges(found[2]) == Numbers{});
  CHECK(clusterCharges(found[3]) == Numbers{4100});
  CHECK(found[0].counts.modules == 1);
}

BACKEND_TEST("a pixel's charge wraps round") {
  Detector detector = toyDetector();
  for (const unsigned column : {10, 20}) codesOf(detector, kInLayer2, 0, column) = {96, 0};
  codesOf(detector, kInLayer2, 0, 30) = {93, 0};
  const Pixels pixels{{kInLayer2, 0, 10, 232}, {kInLayer2, 0, 20, 255}, {kInLayer2, 0, 30, 240}};
  const Outcome found = cluster(backend, detector, {pixels}, {{"offset", 0.0}}).at(0);
  // 47 times the ADC value times the gain: 65,424, 71,910 and 65,565. The floor of 100 comes before the wrap.
  CHECK(Numbers{found.digis[0].charge, found.digis[1].charge, found.digis[2].charge} == Numbers{65'424, 6374, 29});
  CHECK(clusterCharges(found) == Numbers{65'424, 6374});
}

BACKEND_TEST("dead and noisy columns give no digi and break clusters") {
  Detector detector = toyDetector();
  codesOf(detector, kInLayer2, 20, 11).pedestal = kDeadCode;
  codesOf(detector, kInLayer2, 20, 14).pedestal = kNoisyCode;
  const auto found = cluster(backend, detector,
                             {rowOfPixels(kInLayer2, 8, 100), {{kInLayer2, 79, 11, 100}}, {{kInLayer2, 80, 11, 100}}});
  CHECK(clusterCharges(found[0]) == Numbers{8400, 16'800, 25'200});
  CHECK(found[0].errors.empty());
  CHECK(found[1].counts.modules == 0);
  CHECK(found[2].counts.modules == 1);
}

BACKEND_TEST("masked ROCs give neither digi nor error") {
  Detector detector = toyDetector();
  detector.cabling.channels[0].masked = detector.cabling.channels[1].masked = true;
  detector.cabling.channels[1].skipped = true;
  const RawBytes raw = rawEvent(Payloads{{1200, {payloadWord(1, 1, 100), payloadWord(1, 2, 101)}}});
  const Outcome found = clusterRaw(backend, detector, {raw}).at(0);
  CHECK(found.counts.modules == 0);
  CHECK(found.errors.empty());
  CHECK(clusterCharges(clusterRaw(backend, detector, {raw}, {{"skipBadRocs", false}}).at(0)) == Numbers{8330});
}

BACKEND_TEST("hits have the positions and errors and sizes worked out by hand") {
  struct Case {
    Pixels pixels;
    double x, y, errorX, errorY;
    int sizeX, sizeY;
  };
  constexpr unsigned kM = kInLayer2;
  const std::vector<Case> cases{
      {{{kM, 10, 20, 100}}, -0.7, -2.9175, 0.002, 0.004, 8, 8},
      {{{kM, 79, 52, 100}}, -0.005, -2.415, 0.003, 0.007, 16, 16},
      {{{kM, 0, 0, 100}}, -0.8, -3.225, 0.005, 0.0085, -8, -16},
      {{{kM, 0, 415, 100}}, -0.8, 3.225, 0.005, 0.0085, -8, -16},
      {{{kM, 159, 0, 100}}, 0.81, -3.225, 0.005, 0.0085, -8, -16},
      {{{kM, 159, 415, 100}}, 0.81, 3.225, 0.005, 0.0085, -8, -16},
      // Ends of 3700 and 13,100 electrons move the hit by 0.27976 of a width: a pitch, or what the angle predicts.
      {{{kM, 10, 20, 50}, {kM, 11, 20, 100}, {kM, 12, 20, 150}}, -0.6872024, -2.9175, 0.0012, 0.004, 20, 8},
      {{{kM, 10, 20, 50}, {kM, 11, 20, 150}}, -0.6922024, -2.9175, 0.0012, 0.004, 12, 8},
      {{{kM, 149, 20, 50}, {kM, 150, 20, 150}}, 0.7169593, -2.9175, 0.0012, 0.004, 12, 8},
      // Columns 10 to 209 span 208 pitches from the 11th on, which is beyond the largest size.
      {rowOfPixels(kM, 200, 100), -0.6, -1.515, 0.002, 0.0025, 8, 1023}};
  Detector detector = toyDetector();
  detector.beamSpot.position = {0.1F, -0.2F, 0.3F};
  std::vector<Pixels> events;
  events.reserve(cases.size());
  for (const Case& known : cases) events.push_back(known.pixels);
  const auto found = cluster(backend, detector, events);

  const auto near = [](double value) { return Approx(value).epsilon(0).margin(1e-6); };
  for (std::size_t i = 0; i < cases.size(); ++i) {
    INFO("case " << i);
    const Case& known = cases[i];
    REQUIRE(found[i].hits.size() == 1);
    const Hit& hit = found[i].hits[0];
    CHECK(hit.local.x == near(known.x));
    CHECK(hit.local.y == near(known.y));
    CHECK(std::sqrt(hit.local.varianceX) == near(known.errorX));
    CHECK(std::sqrt(hit.local.varianceY) == near(known.errorY));
    CHECK(std::vector<int>{hit.shape.sizeX, hit.shape.sizeY} == std::vector{known.sizeX, known.sizeY});
    CHECK(hit.position.x == near(6.7));
    CHECK(hit.position.y == near(known.x + 0.2));
    CHECK(hit.position.z == near(known.y + 3.05));
    CHECK(hit.position.r == near(std::hypot(6.7, known.x + 0.2)));
  }
}

BACKEND_TEST("hits have the integer azimuths of CMS") {
  Detector detector = toyDetector();
  Pixels pixels;
  for (const Vector3 place : {Vector3{1, 0, 0}, {2, 1, 0}, {1, 1, 0}, {0, 1, 0}, {-4, 3, 0}, {-1, 0, 0}, {5, -12, 0}}) {
    pixels.push_back({static_cast<unsigned>(pixels.size()), 10, 20, 100});
    ModuleGeometry& module = detector.geometry.modules[pixels.back().module];
    module.axisX = module.axisY = {0, 0, 1};
    module.centre = place;
  }
  const Outcome found = cluster(backend, detector, {pixels}).at(0);
  std::vector<int> azimuths;
  for (const Hit& hit : found.hits) azimuths.push_back(hit.shape.phi);
  CHECK(azimuths == std::vector{1, 4836, 8192, 16'383, 26'055, 32'767, -12'266});
}

BACKEND_TEST("random pixels give the oracle's digis and clusters and hits") {
  const Numbers modules{0, 1, 15, 95, 96, 99, 100, 1183, 1184, 1855};
  Random random(1, 0);
  Detector detector = toyDetector();
  randomiseGains(detector, modules, random);
  detector.beamSpot.position = {0.03F, -0.02F, 0.5F};
  shuffle(detector.feds.ids, random);
  CHECK(cluster(backend, detector, randomEvents(random, modules)).back().clusters.size() > 1000);
  cluster(backend, detector, randomEvents(random, {0, 1}),
          {{"layer1ElectronsPerUnit", 31.5},
           {"layer1Offset", 200.0},
           {"lowestPixelCharge", 0},
           {"layer1ClusterThreshold", 0}});
  // Stretches of 54 rows need a third code in each column.
  detector.gains.scale.rowsPerCode = 54;
  detector.gains.codes.push_back({40, 20});
  cluster(backend, detector, randomEvents(random, {100, 1855}),
          {{"electronsPerUnit", 65.0}, {"offset", -414.0}, {"clusterThreshold", 30'000}});
}

TEST_CASE("random pixels and words give the same bytes with every SIMD target") {
  const Numbers modules{0, 95, 96, 1184, 1855};
  Random random(5, 0);
  Detector detector = toyDetector();
  randomiseGains(detector, modules, random);
  std::vector<RawBytes> raw;
  for (const unsigned clumps : {1, 20, 300}) {
    Payloads payloads = payloadsOf(detector, randomClumps(random, modules, clumps));
    for (unsigned i = 0; i < 3 * clumps; ++i) payloads[1206].push_back(static_cast<std::uint32_t>(random.bits()));
    raw.push_back(rawEvent(payloads));
  }
  checkEveryTarget(detector, raw, {}, clusterRaw(Backend::Cpu, detector, raw));
}

BACKEND_TEST("a FED is clustered alike on both sides of the size that fits in shared memory") {
  Random random(6, 0);
  std::vector<Pixels> events;
  for (const unsigned words : {1342, 1343, 1344, 1345, 1346}) {
    // In a single column, and in a patch that is half lit.
    for (const unsigned columns : {1, 16}) {
      Pixels& pixels = events.emplace_back();
      while (pixels.size() < words)
        pixels.push_back({kInLayer2, below(random, kRows), 44 + below(random, columns), 99});
    }
  }
  for (const Outcome& found : cluster(backend, toyDetector(), events)) CHECK_FALSE(found.clusters.empty());
}

BACKEND_TEST("long winding clusters stay whole") {
  Pixels snake;
  for (unsigned column = 0; column < kColumns; column += 2) {
    for (unsigned row = 0; row < 30; ++row) snake.push_back({kInLayer2, row, column, 20});
    snake.push_back({kInLayer2, column % 4 == 0 ? 30U : 0U, column + 1, 20});
  }
  Pixels shuffled = snake;
  Random random(2, 0);
  shuffle(shuffled, random);
  for (const Outcome& found : cluster(backend, toyDetector(), {snake, {snake.rbegin(), snake.rend()}, shuffled})) {
    CHECK(clusterCharges(found) == Numbers{208 * 31 * 880});
  }
}

BACKEND_TEST("a module that spans two FEDs is clustered as one") {
  Detector detector = toyDetector();
  // The second link of a module moves to a spare one: of the next FED, of a far one, and of an earlier one.
  for (const auto& [module, fedIndex] : {std::pair{0U, 1U}, {kInLayer2, 40U}, {1855U, 100U}}) {
    for (unsigned roc = 1; roc <= kRocsPerLink; ++roc) {
      const unsigned link = kToyLinksPerModule * (module % kToyModulesPerFed) + 2;
      std::swap(detector.cabling.channels[channelIndex(module / kToyModulesPerFed, link, roc)],
                detector.cabling.channels[channelIndex(fedIndex, kToyLinksPerModule, roc)]);
    }
  }
  const Pixels across{{kInLayer2, 79, 30, 100}, {kInLayer2, 80, 31, 100}, {200, 5, 5, 200}};
  REQUIRE(payloadsOf(detector, across).size() == 3);
  Random random(3, 0);
  std::vector<Pixels> events = randomEvents(random, {0, 16, kInLayer2, 200, 640, 641, 1000, 1600, 1855});
  events.push_back(across);
  const Outcome found = cluster(backend, detector, events).back();
  CHECK(clusterCharges(found) == Numbers{16'800, 17'800});
  CHECK(found.counts.modules == 2);
}

BACKEND_TEST("random words give the oracle's errors") {
  Random random(4, 0);
  Detector detector = toyDetector();
  for (Channel& channel : detector.cabling.channels) channel.masked = random.chance(0.05);
  Payloads payloads;
  for (const unsigned fedId : {1200, 1206, 1315}) {
    for (int i = 0; i < 8000; ++i) payloads[fedId].push_back(static_cast<std::uint32_t>(random.bits()));
  }
  const Outcome found = clusterRaw(backend, detector, {rawEvent(payloads)}).at(0);
  CHECK(found.errors.size() > 20'000);
  CHECK(found.clusters.size() > 500);
  CHECK(clusterRaw(backend, detector, {rawEvent(payloads)}, {{"recordErrors", false}}).at(0).errors.empty());
}

}  // namespace hitstream::test
