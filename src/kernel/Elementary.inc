// Elementary functions in double precision, for Real = double or a SIMD type with the operations of Scalar.h. They
// use no branch and no fused operation, so every backend gives the same bits. Errors are a few units in the last
// place.
//
// This file has no include guard: Math.h includes it for scalars, and SIMD code once for each instruction set.

/// 1 + x/3 + x^2/5 + ..., to Terms terms. Even and odd terms are summed apart, to shorten the dependency chain.
template <int Terms, class Real>
HS_INLINE Real oddReciprocalSeries(Real x) {
  static_assert(Terms % 2 == 0);
  const Real square = x * x;
  Real even(1.0 / (2 * Terms - 3));
  Real odd(1.0 / (2 * Terms - 1));
  HS_UNROLL
  for (int k = Terms - 4; k >= 0; k -= 2) {
    even = even * square + 1.0 / (2 * k + 1);
    odd = odd * square + 1.0 / (2 * k + 3);
  }
  return even + odd * x;
}

/// The angle of (x, y), from -pi to pi, for finite arguments. The sign of a zero is ignored; (0, 0) gives 0.
template <class Real>
HS_INLINE Real atan2(Real y, Real x) {
  constexpr double kTanPi16 = 0.19891236737965800691;
  constexpr double kTanPi8 = 0.41421356237309504880;
  constexpr double kTan3Pi16 = 0.66817863791929891999;
  const auto steep = abs(y) > abs(x);
  const Real low = select(steep, abs(x), abs(y));
  const Real high = select(steep, abs(y), abs(x));

  // Turn by 0, pi/8 or pi/4, which leaves an angle below pi/16.
  const auto second = low > high * kTanPi16;
  const auto third = low > high * kTan3Pi16;
  const Real turn = select(third, Real(1.0), select(second, Real(kTanPi8), Real(0.0)));
  const Real base = select(third, Real(kPi / 4), select(second, Real(kPi / 8), Real(0.0)));
  const Real t = (low - turn * high) / select(high == 0.0, Real(1.0), high + turn * low);

  Real angle = base + t * oddReciprocalSeries<12>(-(t * t));
  angle = select(steep, kPi / 2 - angle, angle);
  angle = select(x < 0.0, kPi - angle, angle);
  return select(y < 0.0, -angle, angle);
}

/// The natural logarithm of a positive normal number. Anything else gives NaN.
template <class Real>
HS_INLINE Real log(Real x) {
  constexpr double kSqrt2 = 1.41421356237309504880;
  constexpr double kLog2 = 0.69314718055994530942;
  const Real m = mantissa(x);
  const auto upper = m > kSqrt2;
  const Real pivot = select(upper, Real(2.0), Real(1.0));
  const Real t = (m - pivot) / (m + pivot);
  const Real result = (exponent(x) + (pivot - 1.0)) * kLog2 + 2.0 * t * oddReciprocalSeries<10>(t * t);
  // NOLINTNEXTLINE(misc-redundant-expression): x - x makes the result NaN for an infinite x
  return select(x < kSmallestNormal, Real(kNotANumber), result + (x - x));
}

/// The inverse hyperbolic sine, with a relative error below 1e-12, for abs(x) < 1e150.
template <class Real>
HS_INLINE Real asinh(Real x) {
  const Real size = abs(x);
  const Real result = select(size < 1e-3, size - size * size * size * (1.0 / 6), log(size + sqrt(size * size + 1.0)));
  return select(x < 0.0, -result, result);
}
