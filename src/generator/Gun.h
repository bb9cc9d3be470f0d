#pragma once

namespace hitstream::generator {

/// Muons of either charge from one point along the beam, flat in phi, in place of the hard scatter.
struct Gun {
  struct Range {
    double low;
    double high;
  };

  unsigned particles = 1;
  /// In GeV; flat in its logarithm.
  Range pt{1, 10};
  Range eta{-2.5, 2.5};
  /// A muon starts at its closest approach to the beam, this many cm to the left or right of it.
  Range tip{0, 0};
};

}  // namespace hitstream::generator
