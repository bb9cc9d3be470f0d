#include <cmath>

#include "hitstream/cli/tools/compare/Checks.h"

namespace hitstream::compare {
namespace {

void compareContents(const std::string& name, const Histogram& a, const Histogram& b, Checks& checks) {
  double entriesA = 0;
  double entriesB = 0;
  double surplusA = 0;
  double surplusB = 0;
  for (std::size_t bin = 0; bin < a.bins.size(); ++bin) {
    entriesA += a.bins[bin];
    entriesB += b.bins[bin];
    (a.bins[bin] > b.bins[bin] ? surplusA : surplusB) += std::abs(a.bins[bin] - b.bins[bin]);
  }
  // An entry that crossed a bin edge is a surplus on both sides, and counts once.
  const double moved = std::max(surplusA, surplusB);
  const double allowed = std::ceil(checks.options.histogramTolerance * std::min(entriesA, entriesB));
  if (moved <= allowed) {
    checks.histograms.agree();
  } else {
    checks.histograms.disagree();
  }
  if (moved == 0) return;
  checks.histograms.note([&] {
    return fmt::format("{}: {:.0f} entries differ, {} the {:.0f} allowed ({:.0f} entries in A, {:.0f} in B)", name,
                       moved, moved <= allowed ? "within" : "beyond", allowed, entriesA, entriesB);
  });
}

}  // namespace

void compareHistograms(const HistogramFile& a, const HistogramFile& b, Checks& checks) {
  const auto refuse = [&](const std::string& name, const std::string& fault) {
    checks.histograms.expect(false, [&] { return fmt::format("{}: {}", name, fault); });
  };
  for (const Histogram& inA : a.histograms) {
    const Histogram* inB = b.find(inA.name);
    if (inB == nullptr) {
      refuse(inA.name, fmt::format("not in {} of B", b.name));
    } else if (inA.bins.size() != inB->bins.size() || inA.low != inB->low || inA.high != inB->high) {
      refuse(inA.name, "the binning differs");
    } else {
      compareContents(inA.name, inA, *inB, checks);
    }
  }
  for (const Histogram& inB : b.histograms) {
    if (a.find(inB.name) == nullptr) refuse(inB.name, fmt::format("not in {} of A", a.name));
  }
}

}  // namespace hitstream::compare
