#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hitstream/phase1/RawReader.h"

namespace hitstream::pixel {

/// Where the events of one raw file start. docs/formats.md has the layout of its sidecar.
class RawIndex {
 public:
  static std::string sidecarOf(const std::string& file) { return file + ".index"; }
  static bool isSidecar(const std::string& file);

  /// Nothing unless the file has a sidecar that is sound, and was made for it as it is now.
  static std::optional<RawIndex> load(const std::string& file);
  /// Reads the whole file, or up to its damage. A damaged zstd frame is left out whole.
  static RawIndex build(const std::string& file, const ReaderOptions& options);
  /// Replaces the sidecar at once, so other processes may read or save it meanwhile. Throws InputError, also if the
  /// file is damaged or has changed.
  void save() const;

  std::uint64_t events() const { return offsets_.size() - 1; }
  /// Of an event, from 0; events() gives the end of the last.
  std::uint64_t offset(std::uint64_t event) const { return offsets_[event]; }
  /// The zstd frames that hold data; none in a plain file.
  std::size_t frames() const { return frames_.size(); }
  FrameStart frameOf(std::uint64_t event) const;
  /// What RawReader said of the damage after the last event. Empty if there is none.
  const std::string& fault() const { return fault_; }

 private:
  /// What tells one state of a file from another.
  struct Stamp {
    std::uint64_t size = 0;
    std::uint64_t modified = 0;
    std::uint64_t endsChecksum = 0;

    static Stamp of(const std::string& file);
    bool operator==(const Stamp&) const = default;
  };

  explicit RawIndex(const std::string& file) : file_(file), stamp_(Stamp::of(file)) {}
  bool parse(std::span<const std::byte> sidecar);

  std::string file_;
  Stamp stamp_;
  std::vector<std::uint64_t> offsets_;
  std::vector<FrameStart> frames_;
  std::string fault_;
};

}  // namespace hitstream::pixel
