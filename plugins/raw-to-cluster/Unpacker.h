#pragma once

// From a payload word to a calibrated digi.

#include <cstdint>

#include "hitstream/kernel/Math.h"
#include "hitstream/phase1/Digis.h"
#include "hitstream/phase1/Gains.h"

namespace hitstream::pixel {

/// All that unpacking needs to know about a readout channel.
struct ChannelCode {
  /// The module lies in the bits below the first column.
  static constexpr unsigned kColumnShift = 16;
  static constexpr unsigned kFlippedBit = 25;
  static constexpr unsigned kLayer1Bit = 26;
  static constexpr unsigned kConnectedBit = 27;
  static constexpr unsigned kLiveBit = 28;
  std::uint32_t bits;

  HS_INLINE unsigned module() const { return bits % (1U << kColumnShift); }
  HS_INLINE unsigned firstColumn() const { return bits % (1U << kFlippedBit) >> kColumnShift; }
  /// 1 if rows count down from the last and columns up, rather than rows up from the first and columns down.
  HS_INLINE unsigned flipped() const { return bits >> kFlippedBit & 1; }
  HS_INLINE bool layer1() const { return (bits & 1U << kLayer1Bit) != 0; }
  HS_INLINE bool connected() const { return (bits & 1U << kConnectedBit) != 0; }
  /// Connected, and not masked.
  HS_INLINE bool live() const { return (bits & 1U << kLiveBit) != 0; }

  HS_INLINE unsigned row(RocPixel pixel) const { return (pixel.row ^ flip()) + (flip() & kRows); }
  HS_INLINE unsigned column(RocPixel pixel) const { return firstColumn() + flip() - (pixel.column ^ flip()); }

 private:
  /// A mask of ones negates: a branch on the ROC's side could not be predicted.
  HS_INLINE unsigned flip() const { return 0U - flipped(); }
};

/// In electrons.
struct Calibration {
  float layer1PerUnit;
  float layer1Offset;
  float otherPerUnit;
  float otherOffset;
  std::int32_t lowestCharge;
  /// A cluster's charge must exceed this.
  std::uint32_t layer1Threshold;
  std::uint32_t otherThreshold;
  /// Unless this fits in 16 bits, a charge wraps round, as in CMS.
  std::int32_t highestCharge;

  HS_INLINE std::uint16_t charge(unsigned module, unsigned adc, float gain, float pedestal) const {
    const float units = static_cast<float>(adc) * gain - pedestal * gain;
    const bool layer1 = module < kLayer1Modules;
    const float electrons = units * (layer1 ? layer1PerUnit : otherPerUnit) + (layer1 ? layer1Offset : otherOffset);
    return static_cast<std::uint16_t>(math::min(highestCharge, math::max(lowestCharge, math::truncate(electrons))));
  }

  HS_INLINE bool keeps(unsigned module, std::uint32_t clusterCharge) const {
    return clusterCharge > (module < kLayer1Modules ? layer1Threshold : otherThreshold);
  }
};

struct Unpacker {
  static constexpr unsigned kReciprocalBits = 16;

  Span<const ChannelCode> channels;
  Span<const std::uint32_t> detectorIds;
  /// By module, column and stretch of rows.
  Span<const GainCodes> gains;
  GainScale scale;
  std::uint32_t codesPerColumn;
  /// 2^kReciprocalBits / scale.rowsPerCode, rounded up.
  std::uint32_t rowReciprocal;
  Calibration calibration;
  bool recordErrors;
  bool recordFillers;
  /// Whether only the first word of a pixel keeps its charge.
  bool countOnce;

  template <class F>
  void visit(F&& f) {
    f(channels);
    f(detectorIds);
    f(gains);
  }

  static HS_INLINE bool addressesChannel(PayloadWord word) {
    return word.link() - 1 < kLinksPerFed && word.roc() - 1 < kRocsPerLink;
  }

  /// The pixel of a word, with the ADC value in place of the charge; not valid() if the word has none. It has no
  /// branch, so that the loads for several words overlap.
  HS_INLINE Digi locate(PayloadWord word, unsigned fedIndex) const {
    const bool addressed = addressesChannel(word);
    const ChannelCode channel = channels[addressed ? channelIndex(fedIndex, word.link(), word.roc()) : 0];
    const RocPixel pixel = word.pixel(channel.layer1());
    const bool found = addressed & channel.live() & pixel.valid();
    return {found ? static_cast<std::uint16_t>(channel.module()) : Digi::kNoModule,
            static_cast<std::uint16_t>(channel.row(pixel)), static_cast<std::uint16_t>(channel.column(pixel)),
            static_cast<std::uint16_t>(word.adc())};
  }

  HS_INLINE std::uint32_t gainIndex(unsigned module, unsigned row, unsigned column) const {
    return (module * kColumns + column) * codesPerColumn + (row * rowReciprocal >> kReciprocalBits);
  }

  HS_INLINE const GainCodes& codesOf(const Digi& digi) const {
    return gains[gainIndex(digi.module, digi.row, digi.column)];
  }

  /// Turns the ADC value into a charge. A dead or noisy pixel gives no digi.
  HS_INLINE Digi calibrate(Digi digi, GainCodes codes) const {
    if (!scale.usable(codes)) return {};
    digi.charge = calibration.charge(digi.module, digi.charge, scale.gain(codes), scale.pedestal(codes));
    return digi;
  }

  /// For a word that has no pixel: whether that is an error, and which. Empty and masked words are none.
  HS_INLINE bool diagnose(PayloadWord word, unsigned fedIndex, std::uint32_t position, WordError& error) const {
    const auto code = static_cast<ErrorType>(word.roc());
    const bool isFiller = code == ErrorType::GapWord || code == ErrorType::DummyWord;
    if (word.bits == 0 || !recordErrors || (isFiller && !recordFillers)) return false;
    error = {position, word.bits, WordError::kNoDetector, static_cast<std::uint16_t>(kFirstFed + fedIndex), {}};
    if (word.roc() >= PayloadWord::kFirstErrorCode) {
      describeErrorWord(word, fedIndex, error);
    } else if (!addressesChannel(word)) {
      error.type = word.link() - 1 < kLinksPerFed ? ErrorType::RocOutOfRange : ErrorType::LinkOutOfRange;
    } else {
      const unsigned index = channelIndex(fedIndex, word.link(), word.roc());
      if (channels[index].connected() && !channels[index].live()) return false;
      error.type = channels[index].connected() ? ErrorType::InvalidAddress : ErrorType::UnconnectedChannel;
      error.detectorId = detectorIds[index];
    }
    return true;
  }

 private:
  HS_INLINE void describeErrorWord(PayloadWord word, unsigned fedIndex, WordError& error) const {
    error.type = static_cast<ErrorType>(word.roc());
    if (error.type >= ErrorType::GapWord && error.type <= ErrorType::FifoNearlyFull) return;
    if (error.type == ErrorType::TbmTrailer && (word.bits >> 8 & 15) == 1) error.type = ErrorType::Overflow;
    const unsigned link = word.link();
    if (link - 1 < kLinksPerFed) error.detectorId = detectorIds[channelIndex(fedIndex, link, 1)];
  }
};

}  // namespace hitstream::pixel
