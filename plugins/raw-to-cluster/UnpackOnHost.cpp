#include "UnpackOnHost.h"

#include <algorithm>

#include "hitstream/kernel/Scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "UnpackOnHost.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "hitstream/kernel/Lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::HWY_NAMESPACE {
namespace {

using namespace hitstream::HWY_NAMESPACE;

/// Some words of one FED, as columns. Loops of arithmetic, which become SIMD, take turns with loops of look-ups, which
/// are so short that many cache misses overlap.
class WordColumns {
 public:
  static constexpr std::uint32_t kMostWords = 512;

  void unpack(const KernelContext& context, const Unpacking& unpacking, const Payload& payload, std::uint32_t begin,
              std::uint32_t size, ModuleRuns& runs) {
    const Unpacker unpacker = unpacking.unpacker;
    const std::size_t padded = hwy::RoundUpTo(size, kStep);
    // The padding runs on into the next digis, whose turn then comes. Only at the very end is there no room for it.
    const std::uint32_t source = begin + payload.shift;
    const bool roomy = source + padded <= unpacking.words.size() && begin + padded <= unpacking.digis.digis.size();
    if (!roomy) std::copy_n(&unpacking.words[source], size, lastWords_.begin());
    words_ = roomy ? &unpacking.words[source] : lastWords_.data();
    digis_ = roomy ? &unpacking.digis.digis[begin] : lastDigis_.data();
    findChannels(unpacker, payload.fedIndex, padded);
    locate(unpacker, padded);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < padded; ++i) codes_[i] = unpacker.gains[indices_[i]];
    calibrate(unpacker, padded);
    if (!roomy) std::copy_n(digis_, size, &unpacking.digis.digis[begin]);

    const std::size_t count = findRuns(size);
    for (std::size_t run = 0; run < count; ++run) {
      const std::uint32_t first = indices_[run];
      const std::uint32_t last = indices_[run + 1];
      if (digis_[first].valid()) {
        runs.add(digis_[first].module, begin + first, begin + last);
        continue;
      }
      for (std::uint32_t i = first; i < last; ++i) {
        if (modules_[i] == Digi::kNoModule) unpacking.noteError(context, payload, begin + i);
      }
    }
  }

 private:
  /// One vector of bytes.
  static constexpr std::size_t kStep = 4 * kLanes;
  template <class T>
  using Column = std::array<T, kMostWords + kStep>;

  HWY_INLINE void findChannels(const Unpacker& unpacker, unsigned fedIndex, std::size_t size) {
    for (std::size_t first = 0; first < size; first += kLanes) {
      forLanes(first, [&](std::size_t i) {
        const PayloadWord word{words_[i]};
        indices_[i] = Unpacker::addressesChannel(word) ? channelIndex(fedIndex, word.link(), word.roc()) : 0;
      });
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < size; ++i) channels_[i] = unpacker.channels[indices_[i]].bits;
  }

  /// Unpacker::locate() in SIMD. It leaves the places of the gains in indices_.
  HWY_INLINE void locate(const Unpacker& unpacker, std::size_t size) {
    for (std::size_t first = 0; first < size; first += kLanes) {
      forLanes(first, [&](std::size_t i) {
        const PayloadWord word{words_[i]};
        const ChannelCode channel{channels_[i]};
        const RocPixel pixel = word.pixel(channel.layer1());
        const unsigned found =
            maskOf(Unpacker::addressesChannel(word)) & maskOf(channel.live()) & maskOf(pixel.valid());
        modules_[i] = (channel.module() & found) | (Digi::kNoModule & ~found);
        rows_[i] = channel.row(pixel);
        columns_[i] = channel.column(pixel);
        indices_[i] = unpacker.gainIndex(channel.module(), channel.row(pixel), channel.column(pixel)) & found;
      });
    }
  }

  /// Unpacker::calibrate() without a branch.
  HWY_INLINE void calibrate(const Unpacker& unpacker, std::size_t size) {
    const GainScale scale = unpacker.scale;
    const Calibration calibration = unpacker.calibration;
    for (std::size_t first = 0; first < size; first += kStep) {
      forLanes<kStep>(first, [&](std::size_t i) {
        const GainCodes codes{codes_[i].gain, codes_[i].pedestal};
        const unsigned valid = maskOf(modules_[i] != Digi::kNoModule) & maskOf(scale.usable(codes));
        const unsigned charge =
            calibration.charge(modules_[i], PayloadWord{words_[i]}.adc(), scale.gain(codes), scale.pedestal(codes));
        digis_[i].module = static_cast<std::uint16_t>(modules_[i] | ~valid);
        digis_[i].row = static_cast<std::uint16_t>(rows_[i] & valid);
        digis_[i].column = static_cast<std::uint16_t>(columns_[i] & valid);
        digis_[i].charge = static_cast<std::uint16_t>(charge & valid);
      });
    }
  }

  /// Leaves in indices_ where each stretch of one module, or of none, starts and the last ends. Returns their number.
  HWY_INLINE std::size_t findRuns(std::uint32_t size) {
    std::size_t count = 0;
    unsigned module = digis_[0].module;
    indices_[0] = 0;
#pragma GCC unroll 4
    for (std::uint32_t i = 1; i < size; ++i) {
      indices_[count + 1] = i;
      count += digis_[i].module != module ? 1 : 0;
      module = digis_[i].module;
    }
    indices_[++count] = size;
    return count;
  }

  HWY_ALIGN Column<std::uint32_t> lastWords_, indices_, channels_, modules_, rows_, columns_;
  HWY_ALIGN Column<GainCodes> codes_;
  HWY_ALIGN Column<Digi> lastDigis_;
  const std::uint32_t* words_ = nullptr;
  Digi* digis_ = nullptr;
};

void unpackWords(const KernelContext& context, const Unpacking& unpacking, ModuleRuns& runs) {
  auto& columns = threadScratch<WordColumns>();
  std::uint32_t begin = 0;
  runs.clear();
  for (const Payload payload : unpacking.payloads) {
    while (begin < payload.end) {
      const std::uint32_t size = std::min(WordColumns::kMostWords, payload.end - begin);
      columns.unpack(context, unpacking, payload, begin, size, runs);
      begin += size;
    }
  }
}

}  // namespace
}  // namespace hitstream::pixel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hitstream::pixel {

HWY_EXPORT(unpackWords);

void unpackOnHost(const KernelContext& context, const Unpacking& unpacking, ModuleRuns& runs) {
  HWY_DYNAMIC_DISPATCH(unpackWords)(context, unpacking, runs);
}

}  // namespace hitstream::pixel
#endif
