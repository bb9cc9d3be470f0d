#include "hitstream/base/Histogram.h"

#include "hitstream/base/Error.h"

namespace hitstream {

Histogram& Histogram::operator+=(const Histogram& other) {
  if (other.low_ != low_ || other.high_ != high_ || other.counts_.size() != counts_.size()) {
    throw InputError("the histograms {} and {} have different bins", name_, other.name_);
  }
  for (std::size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i];
  return *this;
}

std::string Histogram::line() const {
  std::string text = fmt::format("{} {} {:g} {:g}", name_, counts_.size(), low_, high_);
  for (const std::uint64_t count : counts_) text += fmt::format(" {}", count);
  return text + '\n';
}

void Histogram::refuseNaN() const { throw Error("the histogram {} was given NaN", name_); }

}  // namespace hitstream
