#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace hitstream {

/// A set of event numbers. It takes memory for each run of consecutive ones, not for each event.
class Coverage {
 public:
  /// The last number of each run, by its first. Runs neither overlap nor touch.
  using Runs = std::map<std::uint64_t, std::uint64_t>;

  Coverage() = default;
  /// Reads what text() wrote. Throws InputError.
  explicit Coverage(std::string_view text);

  /// Both ends are included.
  void add(std::uint64_t first, std::uint64_t last);
  void add(std::uint64_t number) { add(number, number); }
  Coverage& operator+=(const Coverage& other);

  Coverage commonWith(const Coverage& other) const;
  /// The numbers from `first` to `last` that it lacks.
  Coverage gaps(std::uint64_t first, std::uint64_t last) const;
  bool contains(std::uint64_t number) const;

  bool empty() const { return runs_.empty(); }
  std::uint64_t size() const;
  const Runs& runs() const { return runs_; }

  /// As in "3,7-9".
  std::string text() const;
  /// For a message: the same, but with only a count in place of a long tail.
  std::string brief() const;

  template <class F>
  void visit(F&& f) {
    f(runs_);
  }

 private:
  /// The first run that ends at or after `number`.
  Runs::const_iterator reaching(std::uint64_t number) const;

  Runs runs_;
};

}  // namespace hitstream
