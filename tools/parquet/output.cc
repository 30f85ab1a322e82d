#include "tools/parquet/output.h"

#include <cstdlib>
#include <cstring>

#include "framework/io/unique_fd.h"

namespace hedgerow::parquet_helper {

void Output::End() {
  constexpr size_t kFlushBytes = size_t{128} << 10;
  const auto size = static_cast<parquet_wire::Word>(body_bytes());
  std::memcpy(&buffer_[frame_ + 1], &size, sizeof(size));
  frame_ = buffer_.size();
  if (frame_ >= kFlushBytes) Flush();
}

void Output::Send(parquet_wire::Kind kind, std::string_view body) {
  Begin(kind);
  AddBytes(body);
  End();
}

void Output::Flush() {
  for (std::string_view rest = buffer_; !rest.empty();) {
    const ssize_t bytes = Retry([&] { return write(STDOUT_FILENO, rest.data(), rest.size()); });
    if (bytes < 0) std::_Exit(1);
    rest.remove_prefix(static_cast<size_t>(bytes));
  }
  buffer_.clear();
  frame_ = 0;
}

}  // namespace hedgerow::parquet_helper
