#include "hitstream/io/TextLines.h"

#include <unicode/ucnv.h>

#include <array>
#include <cstring>
#include <vector>

#include "hitstream/base/Error.h"

namespace hitstream {

/// ICU reads the byte-order mark, and replaces whatever is not valid with U+FFFD.
class TextLines::Decoder {
 public:
  explicit Decoder(ByteSource source) : source_(std::move(source)) {}

  /// The next piece of the text. Empty only at the end.
  std::string_view read() {
    constexpr std::size_t kLongestMark = 5;
    char* out = text_.data();
    while (out == text_.data() && !ended_) {
      std::size_t size = 0;
      do {
        const std::size_t got = source_(std::as_writable_bytes(std::span(bytes_)).subspan(size));
        size += got;
        ended_ = got == 0;
      } while (!from_ && size < kLongestMark && !ended_);
      UErrorCode status = U_ZERO_ERROR;
      const char* in = bytes_.data();
      if (!from_) {
        const char* marked = ucnv_detectUnicodeSignature(in, static_cast<std::int32_t>(size), nullptr, &status);
        from_.reset(ucnv_open(marked != nullptr ? marked : "UTF-8", &status));
        to_.reset(ucnv_open("UTF-8", &status));
      }
      ucnv_convertEx(to_.get(), from_.get(), &out, text_.data() + text_.size(), &in, in + size, pivot_.data(),
                     &pivotRead_, &pivotWritten_, pivot_.data() + pivot_.size(), 0, static_cast<UBool>(ended_),
                     &status);
      if (U_FAILURE(status) != 0)
        throw InputError("cannot decode the text ({}); save it as UTF-8", u_errorName(status));
    }
    return {text_.data(), out};
  }

 private:
  using Converter = std::unique_ptr<UConverter, void (*)(UConverter*)>;
  static constexpr std::size_t kChunkBytes = 1U << 16;

  ByteSource source_;
  bool ended_ = false;
  Converter from_{nullptr, ucnv_close};
  Converter to_{nullptr, ucnv_close};
  std::vector<char> bytes_ = std::vector<char>(kChunkBytes);
  /// A byte gives at most a character, of 4 bytes; a few may be left from the chunk before.
  std::vector<char> text_ = std::vector<char>(4 * (kChunkBytes + 16));
  std::array<UChar, 1024> pivot_{};
  UChar* pivotRead_ = pivot_.data();
  UChar* pivotWritten_ = pivot_.data();
};

TextLines::TextLines(std::string name, ByteSource source)
    : name_(std::move(name)), decoder_(std::make_unique<Decoder>(std::move(source))) {}

TextLines::~TextLines() = default;

void TextLines::failAt(std::size_t line, std::string_view cause) const {
  throw InputError("{}, line {}: {}", name_, line, cause);
}

void TextLines::goBack() {
  place_ = held_.value_or(place_);
  release();
}

bool TextLines::refill() {
  const std::size_t done = held_.value_or(place_).offset;
  buffer_.erase(0, done);
  place_.offset -= done;
  if (held_) held_->offset = 0;
  try {
    const std::string_view more = decoder_->read();
    buffer_ += more;
    return !more.empty();
  } catch (const InputError& error) {
    failAt(place_.number + 1, error.what());
  }
}

bool TextLines::next() {
  if (place_.offset == buffer_.size() && !refill()) return false;
  if (place_.end == '\r' && buffer_[place_.offset] == '\n') {
    place_ = {place_.offset + 1, place_.number, '\n'};
    if (place_.offset == buffer_.size() && !refill()) return false;
  }
  std::size_t size = 0;
  do {
    size += std::strcspn(&buffer_[place_.offset + size], "\r\n");
    if (size > kLongestLine) failAt(place_.number + 1, fmt::format("the line is longer than {} bytes", kLongestLine));
  } while (place_.offset + size == buffer_.size() && refill());

  const bool isLast = place_.offset + size == buffer_.size();
  line_ = std::string_view(buffer_).substr(place_.offset, size);
  before_ = place_;
  place_ = {place_.offset + size + (isLast ? 0 : 1), place_.number + 1, buffer_[place_.offset + size]};
  if (!isLast && !isEnded()) {
    failAt(number(),
           "a zero byte, so this is not text; give a workbook or HDF5 as CSV, and UTF-16 with its byte-order mark");
  }
  // Joined files have byte-order marks inside them, and DOS ends a file with a mark of its own.
  constexpr std::string_view kMark = "\ufeff";
  if (line_.starts_with(kMark)) line_.remove_prefix(kMark.size());
  if (isLast && line_.ends_with('\x1a')) line_.remove_suffix(1);
  return !isLast || !line_.empty();
}

}  // namespace hitstream
