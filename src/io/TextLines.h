#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "hitstream/io/ByteSource.h"

namespace hitstream {

/// The lines of a text, in UTF-8 and in bounded memory. The text is UTF-8, or what its byte-order mark says. Lines end
/// with LF, CRLF or CR. A fault throws InputError, which names the text, the line and the cause.
class TextLines {
 public:
  /// In bytes. A longer line is refused.
  static constexpr std::size_t kLongestLine = 1U << 20;

  TextLines(std::string name, ByteSource source);
  TextLines(const TextLines&) = delete;
  TextLines& operator=(const TextLines&) = delete;
  ~TextLines();

  /// Moves to the next line. False after the last.
  bool next();
  /// Without its end. It lasts until next().
  std::string_view text() const { return line_; }
  /// From 1.
  std::size_t number() const { return place_.number; }
  /// False if the text stops within this line, as it does if a file that a program wrote was cut short.
  bool isEnded() const { return place_.end != '\0'; }
  const std::string& name() const { return name_; }

  /// Keeps the text from the current line on in memory, until release() or goBack().
  void hold() { held_ = before_; }
  std::size_t heldBytes() const { return held_ ? place_.offset - held_->offset : 0; }
  void release() { held_.reset(); }
  /// Makes next() give the held line again.
  void goBack();

  [[noreturn]] void failAt(std::size_t line, std::string_view cause) const;

 private:
  class Decoder;

  /// Just after a line.
  struct Place {
    std::size_t offset = 0;
    std::size_t number = 0;
    char end = '\0';
  };

  /// Drops the text that is done with, and adds more. False at the end.
  bool refill();

  std::string name_;
  std::unique_ptr<Decoder> decoder_;
  std::string buffer_;
  std::string_view line_;
  Place place_;
  Place before_;
  std::optional<Place> held_;
};

}  // namespace hitstream
