#pragma once

#include <cstdint>
#include <optional>

#include "hitstream/base/EventSelection.h"
#include "hitstream/framework/Declarations.h"

namespace hitstream {

/// The events of its source that a job takes. An *index* counts them from 0, and goes on counting when they repeat.
class EventChoice {
 public:
  /// Adds the parameters that choose to those of a source, but for any that it has declared itself.
  static void declare(Declarations& source);

  /// Begins the source, and tells it what was chosen. Throws InputError.
  EventChoice(Source& source, const Declarations& declarations);
  EventChoice(const EventChoice&) = delete;
  EventChoice& operator=(const EventChoice&) = delete;
  ~EventChoice() = default;

  /// The events of one pass, if they are known.
  std::optional<std::uint64_t> size() const { return selection_.size(extent()); }
  /// size() must not be 0.
  std::uint64_t position(std::uint64_t index) const;
  const EventSelection& selection() const { return selection_; }

  /// Tells the user, once, if it has turned out that the skipped events are all that there are.
  void noteIfEmpty();

 private:
  std::optional<InputExtent> extent() const;

  const Source& source_;
  EventSelection selection_;
  bool noted_ = false;
};

}  // namespace hitstream
