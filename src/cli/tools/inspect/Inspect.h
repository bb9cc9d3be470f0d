#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"

namespace hitstream::inspect {

/// Prints a line for each thing examined, and counts those that are broken.
class Findings {
 public:
  static void note(std::string_view subject, std::string_view text) { report("  {:<20} {}", subject, text); }

  /// `summarise` returns a few words on the subject, or throws InputError to say what is wrong with it.
  template <class F>
  void examine(std::string_view subject, F summarise) {
    try {
      note(subject, summarise());
    } catch (const InputError& error) {
      ++faults_;
      note(subject, std::string("BROKEN: ") + error.what());
    }
  }

  unsigned faults() const { return faults_; }

 private:
  unsigned faults_ = 0;
};

bool holdsTruth(const std::filesystem::path& directory);
/// `events` is the number in the input, or 0 if it is not known.
void inspectTruth(const std::filesystem::path& directory, std::size_t events, Findings& findings);
void inspectDataDirectory(const std::filesystem::path& directory, Findings& findings);
void inspectResultFile(const std::filesystem::path& path, Findings& findings);

}  // namespace hitstream::inspect
