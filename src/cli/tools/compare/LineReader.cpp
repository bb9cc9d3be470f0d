#include "hitstream/cli/tools/compare/LineReader.h"

#include <cerrno>
#include <system_error>
#include <utility>

namespace hitstream::compare {
namespace {

constexpr unsigned kChunkBytes = 1U << 16;
/// Far beyond any table or histogram. It keeps a file of another kind from filling the memory.
constexpr std::size_t kMaxLineBytes = 1U << 24;

}  // namespace

LineReader::LineReader(std::filesystem::path path, char separator)
    : path_(std::move(path)), separator_(separator), file_(gzopen(path_.c_str(), "rb"), &gzclose) {
  if (!file_) throw InputError("cannot read {}: {}", path_.string(), std::generic_category().message(errno));
}

bool LineReader::next() {
  std::string_view line;
  while (line.empty()) {
    if (!readLine(line)) return false;
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  fields_.clear();
  for (auto end = line.find(separator_); end != std::string_view::npos; end = line.find(separator_)) {
    fields_.push_back(line.substr(0, end));
    line.remove_prefix(end + 1);
  }
  fields_.push_back(line);
  return true;
}

std::string LineReader::place() const { return fmt::format("{}, line {}", path_.string(), lineNumber_); }

bool LineReader::readLine(std::string_view& line) {
  ++lineNumber_;
  auto end = buffer_.find('\n', consumed_);
  while (end == std::string::npos) {
    buffer_.erase(0, std::exchange(consumed_, 0));
    const std::size_t searched = buffer_.size();
    if (searched > kMaxLineBytes) throw InputError("{}: the line is longer than {} bytes", place(), kMaxLineBytes);
    if (!refill()) {
      if (buffer_.empty()) return false;
      throw InputError("{}: the line has no end, so the file was cut short", place());
    }
    end = buffer_.find('\n', searched);
  }
  line = std::string_view(buffer_).substr(consumed_, end - consumed_);
  consumed_ = end + 1;
  return true;
}

bool LineReader::refill() {
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + kChunkBytes);
  const int count = gzread(file_.get(), &buffer_[kept], kChunkBytes);
  int status = Z_OK;
  const char* message = gzerror(file_.get(), &status);  // which starts with the file's name
  if (status == Z_BUF_ERROR) throw InputError("{}: the compressed file was cut short", path_.string());
  if (status != Z_OK) throw InputError("cannot read {}", message);
  buffer_.resize(kept + static_cast<std::size_t>(count));
  return count > 0;
}

}  // namespace hitstream::compare
