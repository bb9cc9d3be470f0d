#include "hitstream/io/ByteSource.h"

#include <zlib.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "hitstream/base/Error.h"
#include "hitstream/io/InputStream.h"

namespace hitstream {
namespace {

class Gunzip {
 public:
  explicit Gunzip(ByteSource source) : source_(std::move(source)) {
    constexpr int kWithGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kWithGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() { inflateEnd(&stream_); }

  std::size_t read(std::span<std::byte> into) {
    if (buffer_.empty()) recognise();
    if (compressed_) return decompress(into.first(std::min(into.size(), kBufferBytes)));
    return rest_.empty() ? source_(into) : take(into);
  }

 private:
  static constexpr std::size_t kBufferBytes = 1U << 16;

  void recognise() {
    std::vector<std::byte> buffer(kBufferBytes);
    std::size_t size = source_(buffer);
    if (size == 1) size += source_(std::span(buffer).subspan(1));
    buffer_ = std::move(buffer);
    rest_ = std::span(buffer_).first(size);
    compressed_ = buffer_[0] == std::byte{0x1f} && buffer_[1] == std::byte{0x8b};
  }

  std::size_t take(std::span<std::byte> into) {
    const std::size_t size = std::min(into.size(), rest_.size());
    std::ranges::copy(rest_.first(size), into.begin());
    rest_ = rest_.subspan(size);
    return size;
  }

  /// Joined files are one. A fault is thrown only once the bytes before it have been given out.
  std::size_t decompress(std::span<std::byte> into) {
    while (true) {
      if (status_ != Z_OK && status_ != Z_STREAM_END && status_ != Z_BUF_ERROR) {
        throw InputError("gzip cannot decompress it: {}", stream_.msg != nullptr ? stream_.msg : zError(status_));
      }
      if (rest_.empty() && status_ != Z_OK) {
        rest_ = std::span(buffer_).first(source_(buffer_));
        if (rest_.empty() && status_ == Z_STREAM_END) return 0;
        if (rest_.empty()) throw InputError("the compressed file was cut short");
      }
      if (status_ == Z_STREAM_END) inflateReset(&stream_);
      stream_.next_in = reinterpret_cast<Bytef*>(rest_.data());
      stream_.avail_in = static_cast<uInt>(rest_.size());
      stream_.next_out = reinterpret_cast<Bytef*>(into.data());
      stream_.avail_out = static_cast<uInt>(into.size());
      status_ = inflate(&stream_, Z_NO_FLUSH);
      rest_ = rest_.last(stream_.avail_in);
      if (stream_.avail_out != into.size()) return into.size() - stream_.avail_out;
    }
  }

  ByteSource source_;
  std::vector<std::byte> buffer_;
  /// What is still to be used of buffer_.
  std::span<std::byte> rest_;
  bool compressed_ = false;
  z_stream stream_{};
  int status_ = Z_OK;
};

}  // namespace

ByteSource bytesOf(std::span<const std::byte> bytes) {
  return [bytes](std::span<std::byte> into) mutable {
    const std::size_t size = std::min(into.size(), bytes.size());
    std::ranges::copy(bytes.first(size), into.begin());
    bytes = bytes.subspan(size);
    return size;
  };
}

ByteSource openBytes(const std::string& path, const std::atomic<bool>* cancel) {
  return gunzipped([file = std::make_shared<InputStream>(path, cancel)](auto into) { return file->read(into); });
}

ByteSource gunzipped(ByteSource source) {
  return [gunzip = std::make_shared<Gunzip>(std::move(source))](auto into) { return gunzip->read(into); };
}

}  // namespace hitstream
