#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hitstream/base/Table.h"
#include "hitstream/framework/Expression.h"

namespace hitstream {

/// It takes an event that all its filters pass, if the event's number is a multiple of the prescale.
struct Path {
  std::string name;
  /// The labels of modules.
  std::vector<std::string> filters{};
  std::uint64_t prescale = 1;
  /// Where its filters were given; it starts error messages.
  std::string place{};
};

/// The paths of a job, and which of their events reach the outputs. docs/trigger.md describes it.
class Menu {
 public:
  /// The name of the table of decisions.
  static constexpr const char* kTable = "decisions";

  struct Selection {
    std::string text;
    std::string place;
  };

  /// The paths have different names. Without `select`, any of them selects an event. Throws InputError.
  Menu(std::vector<Path> paths, std::optional<Selection> select, std::optional<double> inputRate);

  const std::vector<Path>& paths() const { return paths_; }
  const std::optional<Selection>& select() const { return select_; }
  /// In Hz. It only scales what is reported.
  std::optional<double> inputRate() const { return inputRate_; }

  bool selects(const Decisions& decisions) const {
    return expression_ ? expression_->holds(decisions) : decisions.any();
  }

  /// A column for each path.
  const Layout& layout() const { return layout_; }
  /// One row.
  Table tableOf(const Decisions& decisions) const;

 private:
  std::vector<Path> paths_;
  std::optional<Selection> select_;
  std::optional<double> inputRate_;
  std::optional<Expression> expression_;
  Layout layout_;
};

/// How many events the paths have taken.
struct PathCounts {
  explicit PathCounts(std::size_t paths = 0) : alone(paths), together(paths * paths) {}

  std::size_t paths() const { return alone.size(); }
  /// Of a path with itself, that is its count.
  std::uint64_t overlap(std::size_t a, std::size_t b) const { return together[a * paths() + b]; }

  void add(const Decisions& decisions);
  /// One with no paths adds nothing, and takes the size of what is added to it.
  PathCounts& operator+=(const PathCounts& other);

  /// By no other path.
  std::vector<std::uint64_t> alone;
  std::vector<std::uint64_t> together;
};

}  // namespace hitstream
