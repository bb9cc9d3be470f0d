// The conditions and raw data that the generator writes, as the readers of src/phase1 see them.

#include <algorithm>
#include <set>

#include "hitstream/generator/EventGenerator.h"
#include "hitstream/generator/NominalDetector.h"
#include "hitstream/phase1/Alignment.h"
#include "hitstream/phase1/Fragment.h"
#include "hitstream/phase1/RawFile.h"
#include "support/Catch.h"
#include "support/Places.h"

namespace hitstream::test {
using namespace generator;

namespace {

Conditions nominal() { return buildDetector(nominalDescription()); }

std::vector<Pixel> unpack(const Conditions& conditions, const std::string& raw) {
  ByteReader reader("raw data", std::as_bytes(std::span(raw)));
  std::vector<Pixel> pixels;
  pixel::FragmentErrors errors;
  pixel::RawEvent::read(reader, 1).forEachFragment([&](unsigned fedId, std::span<const std::byte> fragment) {
    const auto payload = pixel::payloadOf(fedId, fragment, errors);
    for (std::size_t offset = 0; offset < payload.size(); offset += sizeof(pixel::PayloadWord)) {
      const auto word = loadUnaligned<pixel::PayloadWord>(&payload[offset]);
      if (word.bits == 0) continue;
      const pixel::Channel& channel =
          conditions.cabling.channels.at(pixel::channelIndex(fedId - pixel::kFirstFed, word.link(), word.roc()));
      const pixel::DetectorId id{channel.detectorId};
      const pixel::RocPixel inRoc = word.pixel(id.isLayer1());
      if (!inRoc.valid() || channel.masked) continue;
      const pixel::RocPlacement place = pixel::placeRoc(id, channel.rocPosition);
      pixels.push_back({static_cast<std::uint16_t>(channel.module),
                        static_cast<std::uint16_t>(place.firstRow + place.rowStep * inRoc.row),
                        static_cast<std::uint16_t>(place.firstColumn + place.columnStep * inRoc.column),
                        static_cast<std::uint8_t>(word.adc())});
    }
  });
  CHECK(errors.empty());
  CHECK(reader.remaining() == 0);
  return pixels;
}

void checkRoundTrip(const EventGenerator& simulator) {
  std::vector<Pixel> sent = simulator.simulate(1, 1, 50).pixels;
  std::vector<Pixel> found = unpack(simulator.conditions(), simulator.packer().pack(1, sent));
  REQUIRE(sent.size() > 20000);

  std::set<unsigned> modules;
  std::size_t runs = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    modules.insert(found[i].module);
    if (i == 0 || found[i].module != found[i - 1].module) ++runs;
  }
  CHECK(runs == modules.size());

  std::ranges::sort(sent);
  std::ranges::sort(found);
  CHECK((found == sent));
  const auto samePlace = [](Pixel a, Pixel b) {
    return a.module == b.module && a.row == b.row && a.column == b.column;
  };
  CHECK((std::ranges::adjacent_find(found, samePlace) == found.end()));
}

std::string edited(const std::string& from, const std::string& to) {
  std::string text(nominalDescription());
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace

TEST_CASE("conditions are read back as they were written") {
  const Conditions written = nominal();
  const TemporaryDirectory directory;
  written.write(directory.path());
  const Conditions read = Conditions::read(directory.path());

  const auto numbers = [](const pixel::ModuleGeometry& m) {
    std::vector<float> all{m.thickness, m.originZ};
    for (const pixel::AxisResponse& a : {m.x, m.y}) {
      all.insert(all.end(),
                 {a.pitch, a.lorentzShift, a.lorentzWidth, a.origin, a.errorLong, a.errorSingle, a.errorBig});
    }
    for (const pixel::Vector3& v : {m.axisX, m.axisY, m.axisZ, m.centre}) all.insert(all.end(), {v.x, v.y, v.z});
    return std::pair(m.detectorId, all);
  };
  const auto wiring = [](const pixel::Channel& c) {
    return std::tuple(c.detectorId, c.module, c.rocPosition, c.masked);
  };
  const auto codes = [](pixel::GainCodes c) { return std::pair(c.gain, c.pedestal); };
  CHECK(std::ranges::equal(read.geometry.modules, written.geometry.modules, {}, numbers, numbers));
  CHECK(read.geometry.layerStart == written.geometry.layerStart);
  CHECK(std::ranges::equal(read.cabling.channels, written.cabling.channels, {}, wiring, wiring));
  CHECK(read.feds.ids == written.feds.ids);
  CHECK(std::ranges::equal(read.gains.codes, written.gains.codes, {}, codes, codes));
  CHECK(codes(read.gains.at(1855, 159, 415)) == codes(written.gains.codes.back()));
  CHECK(read.gains.scale.gain({80, 20}) == written.gains.scale.gain({80, 20}));
  CHECK(read.gains.scale.pedestal({80, 20}) == written.gains.scale.pedestal({80, 20}));
  CHECK(read.beamSpot.sigmaZ == written.beamSpot.sigmaZ);
  // Other programs also read the tables at the ends of these files.
  CHECK(std::filesystem::file_size(directory / pixel::Geometry::kFileName) == 211612);
  CHECK(std::filesystem::file_size(directory / pixel::CablingMap::kFileName) == 1497732);
}

TEST_CASE("every nominal module has its own id, 16 ROCs and one FED") {
  const Conditions conditions = nominal();
  std::vector<std::set<unsigned>> rocs(pixel::kModules);
  std::set<std::pair<unsigned, std::size_t>> moduleAndFed;
  std::set<std::uint32_t> ids;
  for (std::size_t i = 0; i < conditions.cabling.channels.size(); ++i) {
    const pixel::Channel& channel = conditions.cabling.channels[i];
    if (!channel.connected()) continue;
    rocs[channel.module].insert(channel.rocPosition);
    moduleAndFed.emplace(channel.module, i / pixel::kChannelsPerFed);
    ids.insert(channel.detectorId);
  }
  CHECK(std::ranges::all_of(rocs, [](const auto& positions) { return positions.size() == 16; }));
  CHECK(moduleAndFed.size() == pixel::kModules);
  CHECK(ids.size() == pixel::kModules);
}

TEST_CASE("a faulty description is refused") {
  CHECK_THROWS_WITH(buildDetector("\n[beam"), says("line 2"));
  CHECK_THROWS_WITH(buildDetector(edited("stagger =", "other =")), says("stagger is missing"));
  CHECK_THROWS_WITH(buildDetector(edited("ladders = 28", "ladders = 27")), says("numbers of modules"));
  CHECK_THROWS_WITH(buildDetector(edited("links_per_module = 8", "links_per_module = 3")), says("links_per_module"));
}

TEST_CASE("packed pixels unpack to themselves, in one run a module") { checkRoundTrip(EventGenerator(nominal())); }

TEST_CASE("packed pixels unpack to themselves on the real detector") {
  if (const auto data = sharedData("real")) checkRoundTrip(EventGenerator(Conditions::read(*data)));
}

TEST_CASE("masked ROCs, unlisted FEDs and dead columns stay dark") {
  Conditions conditions = nominal();
  const auto litIn = [](const Event& event, unsigned module) {
    return std::ranges::count(event.pixels, module, &Pixel::module);
  };
  const Event whole = EventGenerator(conditions).simulate(1, 1, 50);

  for (pixel::Channel& channel : conditions.cabling.channels) channel.masked = channel.module == 11;
  // The first FED reads modules 0 to 5.
  conditions.feds.ids.erase(conditions.feds.ids.begin());
  for (auto i = conditions.gains.modules[19].first; i < conditions.gains.modules[20].first; ++i) {
    conditions.gains.codes[i].pedestal = static_cast<std::uint8_t>(conditions.gains.scale.deadCode);
  }
  const EventGenerator simulator(conditions);
  const Event damaged = simulator.simulate(1, 1, 50);
  for (const unsigned module : {3, 11, 19}) {
    CHECK(litIn(whole, module) > 0);
    CHECK(litIn(damaged, module) == 0);
  }
  CHECK(litIn(damaged, 12) > 0);
  checkRoundTrip(simulator);
}

TEST_CASE("an alignment moves layers about the beam line, and then modules about their centres") {
  const pixel::Geometry before = nominal().geometry;
  const TemporaryDirectory directory;
  const auto aligned = [&](const std::string& table) {
    writeText(directory / "moves.csv", table);
    pixel::Geometry geometry = before;
    pixel::align(geometry, directory / "moves.csv");
    return geometry;
  };
  const pixel::Geometry after = aligned("module,layer,dx,dz,rz\n100,,0.02,,-0.03\n,1,0,0.5,0.1\n,4,0,-0.25,0\n");
  for (const unsigned i : {95, 96, 100, 319, 320}) {
    const pixel::ModuleGeometry& module = after.modules[i];
    const double moved = i >= 96 && i < 320 ? 1 : 0;
    const double own = i == 100 ? 1 : 0;
    const Vector centre =
        turn(widen(before.modules[i].centre), math::sinCos(0.1 * moved)) + Vector{0.02 * own, 0, 0.5 * moved};
    const Vector axis = turn(widen(before.modules[i].axisX), math::sinCos(0.1 * moved - 0.03 * own));
    CHECK(length(widen(module.centre) - centre) < 1e-5);
    CHECK(length(widen(module.axisX) - axis) < 1e-6);
    CHECK(module.x.origin == Approx(-dot(centre, axis)).margin(1e-5));
  }
  CHECK(after.ladders[12].highestZ == Approx(before.ladders[12].highestZ + 0.5));
  CHECK(after.positiveDiskZ == Approx(before.positiveDiskZ - 0.25));

  CHECK_THROWS_WITH(aligned("module,dx\n7,50\n"), says("line 2") && says("another unit"));
  CHECK_THROWS_WITH(aligned("module,dx\n7,0\n7,0.1\n"), says("module 7 is already moved in line 2"));
  CHECK_THROWS_WITH(aligned("module,layer,dx\n7,0,0\n"), says("either a module or a layer"));
  CHECK_THROWS_WITH(aligned("module,shift\n7,0.1\n"), says("no column 'shift'"));
  CHECK_THROWS_WITH(aligned("layer,dx\n10,0.1\n"), says("line 2"));
}

TEST_CASE("a detector that cannot be simulated is refused") {
  Conditions conditions = nominal();
  SECTION("skewed axes") {
    conditions.geometry.modules[7].axisX = conditions.geometry.modules[7].axisY;
    CHECK_THROWS_WITH(EventGenerator(conditions), says("cpefast.bin: module 7: its axes"));
  }
  SECTION("a distant module") {
    conditions.geometry.modules[8].centre.z = 5000;
    CHECK_THROWS_WITH(EventGenerator(conditions), says("cpefast.bin: module 8: it reaches beyond"));
  }
  SECTION("a beam without a length") {
    conditions.beamSpot.sigmaZ = NAN;
    CHECK_THROWS_WITH(EventGenerator(conditions), says("beamspot.bin"));
  }
}

}  // namespace hitstream::test
