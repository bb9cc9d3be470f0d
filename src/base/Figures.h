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

/// A second base for a module that counts errors in its input, which --status then shows while the job runs.
class CountsErrors {
 public:
  CountsErrors() = default;
  CountsErrors(const CountsErrors&) = delete;
  CountsErrors& operator=(const CountsErrors&) = delete;
  virtual ~CountsErrors() = default;

  /// Of this process, by a name for each kind. It is called while events are in flight, from another thread.
  virtual Figures errorsSoFar() const = 0;
};

template <std::integral T>
Parameters::Value figure(T count) {
  return static_cast<std::int64_t>(count);
}

}  // namespace hitstream
