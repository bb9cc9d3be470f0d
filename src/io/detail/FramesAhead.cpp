#include "hitstream/io/detail/FramesAhead.h"

#include <zstd.h>

#include <algorithm>
#include <chrono>
#include <future>

#include "hitstream/base/Error.h"

namespace hitstream::detail {
namespace {
constexpr std::size_t kFetchBytes = std::size_t{1} << 20;
/// A pipe that stalls for this long within a frame gets it decompressed as the bytes come.
constexpr int kStallMilliseconds = 20;
}  // namespace

/// Whole frames in a row.
struct FramesAhead::Batch {
  struct End {
    std::size_t stored;
    std::size_t plain;
  };

  /// Stops at the first frame that is damaged, or finds no room.
  void decompress() {
    if (!decoder) return;
    ZSTD_DCtx_reset(decoder.get(), ZSTD_reset_session_only);
    ZSTD_inBuffer in{stored.data(), 0, 0};
    ZSTD_outBuffer out{plain.data(), plain.size(), 0};
    // Given a whole frame, zstd would take a shortcut with other checks than those that InputStream gets.
    for (std::size_t wanted = 0; in.pos < stored.size() || wanted != 0;) {
      if (out.pos == out.size) {
        if (out.size == kLargestFrame) return;
        plain.resize(std::min(kLargestFrame, out.size + std::max(out.size / 2, kFetchBytes)));
        out = {plain.data(), plain.size(), out.pos};
      }
      in.size = std::min(stored.size(), in.pos + std::max<std::size_t>(wanted, 1));
      const std::size_t before = in.pos + out.pos;
      wanted = ZSTD_decompressStream(decoder.get(), &out, &in);
      if (ZSTD_isError(wanted) != 0 || in.pos + out.pos == before) return;
      if (wanted == 0) ends.push_back({in.pos, out.pos});
    }
  }

  std::vector<std::byte> stored;
  std::size_t used = 0;
  /// The frames that were taken.
  std::size_t taken = 0;
  // These are the thread's until `done`.
  std::vector<std::byte> plain;
  std::vector<End> ends;
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> decoder{ZSTD_createDCtx(), ZSTD_freeDCtx};
  /// Last, since its destructor waits for the thread.
  std::future<void> done;
};

FramesAhead::FramesAhead(Fetch fetch, std::span<const std::byte> start, unsigned threads)
    : fetch_(std::move(fetch)), threads_(threads), tail_(start.begin(), start.end()) {}

FramesAhead::~FramesAhead() = default;

void FramesAhead::clear() {
  batches_.clear();
  tail_.clear();
  tailUsed_ = 0;
}

void FramesAhead::dropFinished() {
  if (batches_.empty() || batches_.front()->used != batches_.front()->stored.size()) return;
  batches_.front()->done = {};
  spare_.push_back(std::move(batches_.front()));
  batches_.pop_front();
}

bool FramesAhead::fetchMore(std::optional<int> patience) {
  tail_.erase(tail_.begin(), tail_.begin() + static_cast<std::ptrdiff_t>(std::exchange(tailUsed_, 0)));
  const std::size_t size = tail_.size();
  tail_.resize(size + kFetchBytes);
  try {
    tail_.resize(size + fetch_(std::span(tail_).subspan(size), patience).value_or(0));
  } catch (...) {
    tail_.resize(size);
    throw;
  }
  return tail_.size() != size;
}

std::span<const std::byte> FramesAhead::peek() {
  dropFinished();
  if (!batches_.empty()) return std::span(batches_.front()->stored).subspan(batches_.front()->used);
  if (tailUsed_ == tail_.size()) fetchMore(std::nullopt);
  return std::span(tail_).subspan(tailUsed_);
}

void FramesAhead::consume(std::size_t size) { (batches_.empty() ? tailUsed_ : batches_.front()->used) += size; }

bool FramesAhead::startBatch() {
  std::size_t end = tailUsed_;
  while (end < tail_.size()) {
    const std::size_t size = ZSTD_findFrameCompressedSize(&tail_[end], tail_.size() - end);
    if (ZSTD_isError(size) != 0) break;
    end += size;
  }
  if (end == tailUsed_) return false;
  if (spare_.empty()) spare_.push_back(std::make_unique<Batch>());
  Batch& batch = *batches_.emplace_back(std::move(spare_.back()));
  spare_.pop_back();
  std::swap(batch.stored, tail_);
  tail_.assign(batch.stored.begin() + static_cast<std::ptrdiff_t>(end), batch.stored.end());
  batch.stored.resize(end);
  batch.stored.erase(batch.stored.begin(),
                     batch.stored.begin() + static_cast<std::ptrdiff_t>(std::exchange(tailUsed_, 0)));
  batch.used = batch.taken = 0;
  batch.ends.clear();
  batch.done = std::async(std::launch::async | std::launch::deferred, [&batch] { batch.decompress(); });
  return true;
}

void FramesAhead::lookAhead() {
  try {
    while (batches_.size() <= threads_) {
      if (startBatch()) continue;
      int patience = kStallMilliseconds;
      if (!batches_.empty()) {
        const std::future<void>& first = batches_.front()->done;
        patience = first.valid() && first.wait_for(std::chrono::seconds(0)) == std::future_status::timeout ? 1 : 0;
      }
      if (tail_.size() - tailUsed_ > kLargestFrame || !fetchMore(patience)) return;
    }
  } catch (const InputError&) {
    // peek() meets it again, after the bytes before it.
    return;
  }
}

std::optional<FramesAhead::Frame> FramesAhead::take() {
  dropFinished();
  if (batches_.empty() || batches_.front()->used == 0) lookAhead();
  if (batches_.empty()) return std::nullopt;
  Batch& batch = *batches_.front();
  if (batch.done.valid()) batch.done.get();
  if (batch.taken == batch.ends.size()) return std::nullopt;
  const Batch::End start = batch.taken == 0 ? Batch::End{} : batch.ends[batch.taken - 1];
  if (batch.used != start.stored) return std::nullopt;
  const Batch::End end = batch.ends[batch.taken++];
  batch.used = end.stored;
  return Frame{end.stored - start.stored, std::span(batch.plain).subspan(start.plain, end.plain - start.plain)};
}

}  // namespace hitstream::detail
