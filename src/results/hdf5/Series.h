#pragma once

// A series of result files, its members, and the small file that joins them. docs/formats.md describes both.

#include <filesystem>
#include <vector>

#include "hitstream/results/Provenance.h"
#include "hitstream/results/Tables.h"

namespace hitstream::results {

struct Member {
  Coverage covered;
  /// Of each table.
  std::vector<std::uint64_t> rows;

  template <class F>
  void visit(F&& f) {
    f(covered, rows);
  }
};

/// The place of a member of the series that `joined` joins. They count from 0.
std::filesystem::path memberPath(const std::filesystem::path& joined, std::uint64_t member);

/// Whether `file` is at such a place.
bool isMemberPath(const std::filesystem::path& joined, const std::filesystem::path& file);

/// Whatever is at such places now, in the order of the names.
std::vector<std::filesystem::path> existingMembers(const std::filesystem::path& joined);

/// Throws InputError.
void removeMembers(const std::filesystem::path& joined);

/// Writes the file that joins the members, without opening them. Throws InputError.
void joinMembers(const std::filesystem::path& joined, bool overwrite, const Contents& contents,
                 const std::vector<Member>& members, const Provenance& provenance);

}  // namespace hitstream::results
