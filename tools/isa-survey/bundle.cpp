// SPDX-License-Identifier: MIT
//
// Clang's documentation of its offload bundler describes the compressed format: the magic "CCOB", a
// version, a method, sizes, a hash, and then one zlib or zstd stream.
#include "tools/isa-survey/bundle.h"

#include <zlib.h>
#include <zstd.h>

#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>

namespace kfdkit::isa {
namespace {

using Bytes = std::span<const std::byte>;

constexpr std::string_view kMagic = "CCOB";
enum Method : uint16_t { kZlib, kZstd };

struct Header {
  uint64_t method;
  uint64_t unpacked_size;
  size_t size;
};

std::optional<Header> read_header(Bytes bytes) {
  struct Layout {
    size_t unpacked_size_at, unpacked_size_bytes, size;
  };
  constexpr Layout kVersions[] = {{8, 4, 20}, {12, 4, 24}, {16, 8, 32}};
  const auto number = [&](size_t at, size_t size) {
    uint64_t value = 0;
    std::memcpy(&value, &bytes[at], size);
    return value;
  };

  if (bytes.size() < kVersions[2].size)
    return std::nullopt;
  const uint64_t version = number(4, 2);
  const uint64_t method = number(6, 2);
  if (version == 0 || version > std::size(kVersions) || method > kZstd)
    return std::nullopt;
  const Layout& layout = kVersions[version - 1];
  return Header{method, number(layout.unpacked_size_at, layout.unpacked_size_bytes), layout.size};
}

// Fills `out` from the stream at the start of `in`, and returns the length of that stream.
size_t unpack(uint64_t method, Bytes in, const Mapping& out) {
  const auto damaged = [](const char* reason) {
    return std::runtime_error(std::string("a compressed bundle is damaged: ") + reason);
  };
  if (method == kZlib) {
    uLongf unpacked = out.size();
    uLong packed = in.size();
    const int status = uncompress2(reinterpret_cast<Bytef*>(out.data()), &unpacked,
                                   reinterpret_cast<const Bytef*>(in.data()), &packed);
    if (status != Z_OK)
      throw damaged(zError(status));
    return packed;
  }
  const auto checked_size = [&](size_t result) {
    if (ZSTD_isError(result))
      throw damaged(ZSTD_getErrorName(result));
    return result;
  };
  const size_t packed = checked_size(ZSTD_findFrameCompressedSize(in.data(), in.size()));
  checked_size(ZSTD_decompress(out.data(), out.size(), in.data(), packed));
  return packed;
}

}  // namespace

void for_each_code_object(Bytes file, const std::function<void(const CodeObject&)>& visit) {
  const auto visit_all = [&](Bytes bytes) {
    for (const CodeObject& object : CodeObject::find_all(bytes))
      visit(object);
  };

  const std::string_view text(reinterpret_cast<const char*>(file.data()), file.size());
  size_t done = 0;
  for (size_t at = text.find(kMagic); at != text.npos;
       at = text.find(kMagic, std::max(at + 1, done))) {
    const std::optional<Header> header = read_header(file.subspan(at));
    if (!header)
      continue;
    visit_all(file.subspan(done, at - done));
    const Mapping unpacked = Mapping::anonymous(header->unpacked_size);
    const size_t stream = at + header->size;
    done = stream + unpack(header->method, file.subspan(stream), unpacked);
    visit_all({unpacked.data(), unpacked.size()});
  }
  visit_all(file.subspan(done));
}

}  // namespace kfdkit::isa
