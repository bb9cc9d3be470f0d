#include "FollowedPipe.h"

#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"

namespace hitstream::pixel {

HeldEvent FollowedPipe::read(std::uint64_t entry, const ReaderOptions& options) {
  if (entry < events_) throw InputError("event {} is wanted again, but {} can be read only once", entry + 1, path_);
  while (true) {
    if (streamIsOver_) streams_.turn(options.cancel);
    streamIsOver_ = false;
    if (!reader_) {
      reader_.emplace(path_, options,
                      [this, cancel = options.cancel](auto into) { return streams_.read(into, cancel); });
    }
    std::optional<HeldEvent> held = next();
    streamIsOver_ = !held;
    if (!held) reader_.reset();
    if (held && events_++ == entry) return std::move(*held);
  }
}

std::optional<HeldEvent> FollowedPipe::next() {
  RawReader& reader = reader_.value();
  try {
    return reader.next();
  } catch (const InputError& damage) {
    ++damaged_;
    const std::uint64_t suspects = reader.suspects();
    logWarning("{}: after event {}, a writer's stream is damaged, and the rest of it is dropped: {}{}", path_, events_,
               damage.what(),
               suspects == 0 ? ""
                             : fmt::format("\nEvents {} to {} lie in the damaged zstd frame, and may be wrong.",
                                           events_ - suspects + 1, events_));
    return std::nullopt;
  }
}

}  // namespace hitstream::pixel
