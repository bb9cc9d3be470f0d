#pragma once

// What no conditions file holds. The generator simulates these values, and they are the reconstruction's defaults.

namespace hitstream::pixel {

/// The solenoid's field along z, in GeV per cm of radius: 3.8 T.
inline constexpr double kNominalField = 0.0114256972711507;

/// A calibrated pulse height v is a charge of v * electronsPerUnit + offset electrons.
struct ChargeScale {
  float electronsPerUnit;
  float offset;
};

inline constexpr ChargeScale kLayer1ChargeScale{50, -670};
inline constexpr ChargeScale kOuterChargeScale{47, -60};

}  // namespace hitstream::pixel
