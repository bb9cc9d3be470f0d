#pragma once

#include <string>
#include <utility>
#include <vector>

#include "hitstream/base/Parameters.h"

namespace hitstream {

/// Named results of a job, for scripts.
using Figures = std::vector<std::pair<std::string, Parameters::Value>>;

/// A second base for a module whose results belong in the job's JSON summary.
class HasFigures {
 public:
  HasFigures() = default;
  HasFigures(const HasFigures&) = delete;
  HasFigures& operator=(const HasFigures&) = delete;
  virtual ~HasFigures() = default;

  /// Called after the last event, whether or not finish() has run.
  virtual Figures figures() const = 0;
};

template <std::integral T>
Parameters::Value figure(T count) {
  return static_cast<std::int64_t>(count);
}

}  // namespace hitstream
