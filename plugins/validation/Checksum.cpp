#include <array>
#include <bit>
#include <map>
#include <sstream>

#include "Modules.h"
#include "hitstream/base/Checksum.h"
#include "hitstream/base/Log.h"
#include "hitstream/framework/state/Accumulator.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::pixel {
namespace {

/// Tells results apart; it is no defence against someone who wants a collision.
class Hash {
 public:
  /// T must have no padding.
  template <class T>
  void add(const T& record) {
    constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
    constexpr std::size_t kWordBytes = sizeof(std::uint32_t);
    for (const std::uint32_t word : std::bit_cast<std::array<std::uint32_t, sizeof(T) / kWordBytes>>(record)) {
      value_ = std::rotl((value_ ^ word) * kOdd, 29);
    }
  }

  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 1;
};

struct HashesByEntry {
  void note(std::uint64_t entry, std::uint64_t hash) {
    if (hashes.try_emplace(entry, hash).first->second != hash) {
      throw Error("event {} of the input gave other tracks or vertices on another pass", entry + 1);
    }
  }

  void operator+=(const HashesByEntry& other) {
    for (const auto& [entry, hash] : other.hashes) note(entry, hash);
  }

  template <class F>
  void visit(F&& f) {
    f(hashes);
  }

  std::map<std::uint64_t, std::uint64_t> hashes;
};

/// Sums up the tracks and vertices of a job, and checks that an entry of the input gives the same ones on every pass.
class Checksum : public Accumulator<HashesByEntry> {
 public:
  Checksum() {
    std::istringstream list(parameter<std::string>("keep", "", {"further tables to sum up, with commas"}));
    for (std::string name; std::getline(list >> std::ws, name, ',');) tables_.emplace_back(input(name));
  }

  void produce(Step& step) const {
    const Tracks& tracks = *step.get(tracks_);
    const Vertices& vertices = *step.get(vertices_);
    Hash hash;
    for (std::uint32_t i = 0; i < tracks.size(); ++i) {
      hash.add(tracks.ntuplets[i]);
      hash.add(static_cast<std::uint32_t>(tracks.quality(i)));
      hash.add(tracks.fit(i));
    }
    for (const Vertex& vertex : vertices.vertices) hash.add(vertex);
    for (const std::uint32_t vertex : vertices.bySumPt2) hash.add(vertex);
    for (const VertexTrack& track : vertices.tracks) hash.add(track);
    for (const Reads<Table>& table : tables_) {
      for (const std::vector<std::byte>& column : step.get(table).columns) hash.add(checksumOf(column));
    }
    sum(step).note(step.event().entry, hash.value());
  }

  void finish(const JobEnd& /*end*/) override {
    const auto all = total().hashes;
    Hash whole;
    for (const auto& entry : all) whole.add(entry.second);
    report("Checksum {:016x} of {} distinct events, each the same on every pass", whole.value(), all.size());
  }

 private:
  Reads<Arrived<Tracks>> tracks_ = input("tracks");
  Reads<Arrived<Vertices>> vertices_ = input("vertices");
  std::vector<Reads<Table>> tables_;
};

}  // namespace

void addChecksum(Registry& registry) {
  registry.add<Checksum>("Checksum", "prints a checksum of the tracks and vertices, which every pass must repeat");
}

}  // namespace hitstream::pixel
