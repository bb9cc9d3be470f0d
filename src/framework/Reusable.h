#pragma once

namespace hitstream {

/// A second base for a source that has a finish(), but need not always be made anew when a job runs again.
class Reusable {
 public:
  Reusable() = default;
  Reusable(const Reusable&) = delete;
  Reusable& operator=(const Reusable&) = delete;
  virtual ~Reusable() = default;

  /// After finish(): whether it can give its events again as it is.
  virtual bool canRunAgain() const = 0;
};

}  // namespace hitstream
