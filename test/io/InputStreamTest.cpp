#include "hitstream/io/InputStream.h"

#include <sys/stat.h>
#include <zstd.h>

#include <fstream>
#include <future>
#include <random>

#include "hitstream/base/Error.h"
#include "hitstream/io/detail/FramesAhead.h"
#include "support/Catch.h"
#include "support/Places.h"

namespace hitstream {
namespace {

std::string frameOf(const std::string& plain) {
  const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> encoder(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(encoder.get(), ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_setParameter(encoder.get(), ZSTD_c_compressionLevel, 1);
  std::string frame(ZSTD_compressBound(plain.size()), '\0');
  frame.resize(ZSTD_compress2(encoder.get(), frame.data(), frame.size(), plain.data(), plain.size()));
  return frame;
}

struct Frames {
  /// Each frame has a skippable one after it, as pzstd writes them.
  explicit Frames(std::initializer_list<std::size_t> sizes) {
    std::minstd_rand random(1);
    for (const std::size_t size : sizes) {
      std::string part(size, 'x');
      for (std::size_t i = 0; i < std::min<std::size_t>(size, 1 << 20); ++i)
        part[i] = static_cast<char>(random() % 128);
      starts.push_back({stored.size(), plain.size()});
      plain += part;
      stored += frameOf(part) + std::string("\x50\x2a\x4d\x18\1\0\0\0?", 9);
    }
  }

  std::string plain;
  std::string stored;
  std::vector<FrameStart> starts;
};

/// All that a reader can learn of an input.
struct Reading {
  Reading(const std::string& path, unsigned threads) {
    InputStream stream(path, nullptr, threads);
    std::vector<FrameStart> starts;
    stream.listFrames(starts);
    std::vector<char> block(100'000);
    try {
      while (const std::size_t size = stream.read(std::as_writable_bytes(std::span(block)))) {
        plain.append(block.data(), size);
      }
    } catch (const InputError& error) {
      // Where zstd notices a fault depends on the pieces in which it gets the bytes.
      const std::string_view text = error.what();
      facts = text.substr(text.rfind(':'));
    }
    facts += fmt::format(" cut {};", stream.endedInFrame());
    for (const auto& [stored, start] : starts) {
      facts += fmt::format(" {}/{} {}", stored, start, stream.vouchesFor(start + 1));
    }
  }

  std::string plain;
  std::string facts;
};

TEST_CASE("Frames are decompressed side by side, except for one that is too large") {
  const test::TemporaryDirectory directory;
  const Frames frames{1000, 900'000, 0, 10, 700'000, detail::FramesAhead::kLargestFrame + 1, 300'000, 800'000};
  test::writeText(directory / "file", frames.stored);
  const Reading alone(directory / "file", 1);
  const Reading together(directory / "file", 3);
  CHECK((alone.plain == frames.plain && together.plain == frames.plain));
  CHECK(together.facts == alone.facts);

  // Only another thread can have checked the end of a frame whose first byte is being read.
  for (const unsigned threads : {1, 3}) {
    InputStream stream(directory / "file", nullptr, threads);
    std::vector<std::byte> block(frames.starts[1].plain);
    for (const FrameStart from : {frames.starts[0], frames.starts[6]}) {
      stream.restart(from);
      const std::uint64_t next = from.plain == 0 ? frames.starts[1].plain : frames.starts[7].plain;
      for (std::uint64_t at = from.plain; at <= next;) at += stream.read(block);
      CHECK(stream.vouchesFor(next + 700'000) == (threads > 1));
    }
  }
}

TEST_CASE("Damage and cuts look the same with any number of threads") {
  const test::TemporaryDirectory directory;
  const Frames frames{500, 400'000, 300, 900'000, 200'000};
  std::minstd_rand random(2);
  for (int trial = 0; trial < 24; ++trial) {
    std::string stored = frames.stored;
    const std::size_t start = frames.starts[1 + trial % 4].stored;
    const std::size_t place = trial % 3 == 0 ? start + random() % 12 : start + random() % (stored.size() - start - 9);
    if (trial < 8) {
      stored.resize(place + 1);
    } else {
      stored[place] ^= 0x55;
    }
    test::writeText(directory / "file", stored);
    const Reading alone(directory / "file", 1);
    const Reading together(directory / "file", 3);
    INFO("trial " << trial);
    CHECK(alone.facts.starts_with(':'));
    CHECK(together.facts == alone.facts);
    CHECK((together.plain == alone.plain));
  }
}

TEST_CASE("A pipe that stalls within a frame gives the bytes that have come") {
  const test::TemporaryDirectory directory;
  const Frames frames{1000, 2000, 900'000, 5000};
  const std::string path = directory / "pipe";
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  std::promise<void> goOn;
  const auto writer = std::async(std::launch::async, [&, told = goOn.get_future()] {
    const std::size_t half = frames.starts[2].stored + 400'000;
    std::ofstream pipe(path, std::ios::binary);
    pipe << frames.stored.substr(0, half) << std::flush;
    told.wait();
    pipe << frames.stored.substr(half);
  });
  InputStream stream(path, nullptr, 3);
  std::string plain;
  std::vector<char> block(100'000);
  const auto read = [&] {
    const std::size_t size = stream.read(std::as_writable_bytes(std::span(block)));
    plain.append(block.data(), size);
    return size != 0;
  };
  while (plain.size() <= frames.starts[2].plain && read()) {
  }
  goOn.set_value();
  while (read()) {
  }
  writer.wait();
  CHECK((plain == frames.plain));
}

}  // namespace
}  // namespace hitstream
