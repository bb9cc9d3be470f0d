#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <span>
#include <string>

namespace hitstream {

/// Waits for the next bytes, and returns how many it took: 0 only at the end. Throws InputError with only the cause.
using ByteSource = std::function<std::size_t(std::span<std::byte>)>;

/// `bytes` must outlive the source.
ByteSource bytesOf(std::span<const std::byte> bytes);

/// A file or a pipe, decompressed if it starts like gzip or zstd. The arguments are those of InputStream.
ByteSource openBytes(const std::string& path, const std::atomic<bool>* cancel = nullptr);

/// Decompresses `source` if it starts like gzip, and else passes it on.
ByteSource gunzipped(ByteSource source);

}  // namespace hitstream
