#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace hitstream {

/// Equal bins with an underflow and an overflow, filled in single precision as the reference's are.
class Histogram {
 public:
  Histogram(std::string name, unsigned bins, float low, float high)
      : name_(std::move(name)), low_(low), high_(high), counts_(bins + 2) {}

  /// Throws for NaN.
  template <class T>
  void fill(T entry) {
    const auto value = static_cast<float>(entry);
    if (std::isnan(value)) refuseNaN();
    if (value < low_ || value >= high_) {
      ++(value < low_ ? counts_.front() : counts_.back());
      return;
    }
    const std::size_t bins = counts_.size() - 2;
    ++counts_[1 +
              std::min(bins - 1, static_cast<std::size_t>((value - low_) / (high_ - low_) * static_cast<float>(bins)))];
  }

  /// Throws if the bins differ.
  Histogram& operator+=(const Histogram& other);

  const std::string& name() const { return name_; }
  /// The underflow, the bins, the overflow.
  const std::vector<std::uint64_t>& counts() const { return counts_; }

  /// One line of a histogram file, with its newline.
  std::string line() const;

  /// Gives what filling changes, so that it can be saved in a part.
  template <class F>
  void visit(F&& f) {
    f(counts_);
  }

 private:
  [[noreturn]] void refuseNaN() const;

  std::string name_;
  float low_;
  float high_;
  std::vector<std::uint64_t> counts_;
};

}  // namespace hitstream
