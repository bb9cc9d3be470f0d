#include "hitstream/phase1/Fragment.h"

#include "hitstream/base/ByteReader.h"

namespace hitstream::pixel {

std::span<const std::byte> payloadOf(unsigned fedId, std::span<const std::byte> fragment, FragmentErrors& errors) {
  constexpr std::size_t kWord = sizeof(std::uint64_t);
  const std::size_t length = fragment.size() / kWord;
  if (length == 0) return {};
  const auto header = [&](std::size_t i) { return FedHeader{loadUnaligned<std::uint64_t>(&fragment[i * kWord])}; };
  const auto trailer = [&](std::size_t i) { return FedTrailer{loadUnaligned<std::uint64_t>(&fragment[i * kWord])}; };
  if (trailer(length - 1).crcError()) {
    errors.push_back({fedId, ErrorType::CrcFlag});
    return {};
  }

  std::size_t begin = 1;
  while (begin < length && header(begin - 1).continues()) ++begin;
  std::size_t end = length - 1;
  while (end >= begin && trailer(end).continues()) --end;
  if (end < begin) {
    errors.push_back({fedId, ErrorType::FragmentTooShort});
    return {};
  }

  for (std::size_t i = 0; i < begin; ++i) {
    if (!header(i).hasMarker()) {
      errors.push_back({fedId, ErrorType::HeaderMarker});
    } else if (header(i).fedId() != fedId) {
      errors.push_back({fedId, ErrorType::HeaderFedId});
    }
  }
  for (std::size_t i = end; i < length; ++i) {
    if (!trailer(i).hasMarker()) {
      errors.push_back({fedId, ErrorType::TrailerMarker});
    } else if (trailer(i).length() != length) {
      errors.push_back({fedId, ErrorType::TrailerLength});
    }
  }
  return fragment.subspan(begin * kWord, (end - begin) * kWord);
}

const char* describe(ErrorType type) {
  switch (type) {
    case ErrorType::InvalidRoc:
      return "invalid ROC";
    case ErrorType::GapWord:
      return "gap word";
    case ErrorType::DummyWord:
      return "dummy word";
    case ErrorType::FifoNearlyFull:
      return "FIFO nearly full";
    case ErrorType::Timeout:
      return "channel timeout";
    case ErrorType::TbmTrailer:
      return "TBM trailer error";
    case ErrorType::EventNumberMismatch:
      return "event number mismatch";
    case ErrorType::HeaderFedId:
      return "wrong FED id in a header";
    case ErrorType::TrailerMarker:
      return "wrong trailer marker";
    case ErrorType::TrailerLength:
      return "wrong length in a trailer";
    case ErrorType::LinkOutOfRange:
      return "link out of range";
    case ErrorType::RocOutOfRange:
      return "ROC number out of range";
    case ErrorType::InvalidAddress:
      return "invalid pixel address";
    case ErrorType::UnconnectedChannel:
      return "unconnected channel";
    case ErrorType::CrcFlag:
      return "CRC error flag, fragment dropped";
    case ErrorType::Overflow:
      return "overflow";
    case ErrorType::HeaderMarker:
      return "wrong header marker";
    case ErrorType::FragmentTooShort:
      return "too short for its headers and trailers, fragment dropped";
  }
  return "unknown error";
}

}  // namespace hitstream::pixel
