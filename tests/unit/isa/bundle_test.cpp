// SPDX-License-Identifier: MIT
//
// How isa-survey finds the functions in a file.
#include "tools/isa-survey/bundle.h"

#include <gtest/gtest.h>
#include <zlib.h>
#include <zstd.h>

#include <map>

#include "tests/unit/isa/toolchain.h"

namespace kfdkit::isa::test {
namespace {

using Sizes = std::multimap<std::string, size_t>;

// Two functions whose symbols have no size. The first has a label inside it, and padding after it.
std::string object_in_assembly() {
  const Mapping file = map_file(assemble_object({"gfx90a"}, R"(
      .type first, @function
      .type second, @function
      first:  s_nop 0
      inside: s_endpgm
      .p2align 8
      second: s_endpgm)"));
  return {reinterpret_cast<const char*>(file.data()), file.size()};
}

const Sizes kSizes = {{"first", 8}, {"second", 4}};

Sizes function_sizes(const std::string& file) {
  Sizes sizes;
  for_each_code_object(std::as_bytes(std::span(file)), [&](const CodeObject& object) {
    for (const CodeObject::Symbol& symbol : object.symbols()) {
      if (!symbol.code.empty())
        sizes.emplace(symbol.name, symbol.code.size());
    }
  });
  return sizes;
}

std::string compressed_bundle(const std::string& content, unsigned version, bool uses_zstd) {
  std::string stream(2 * content.size(), '\0');
  uLongf size = stream.size();
  if (uses_zstd) {
    size = ZSTD_compress(stream.data(), size, content.data(), content.size(), 1);
  } else {
    compress(reinterpret_cast<Bytef*>(stream.data()), &size,
             reinterpret_cast<const Bytef*>(content.data()), content.size());
  }
  stream.resize(size);

  std::string bundle = "CCOB";
  const auto append = [&](uint64_t value, size_t bytes) {
    bundle.append(reinterpret_cast<const char*>(&value), bytes);
  };
  const size_t width = version < 3 ? 4 : 8;
  append(version, 2);
  append(uses_zstd, 2);
  if (version > 1)
    append(16 + 2 * width + stream.size(), width);
  append(content.size(), width);
  append(0, 8);  // The hash.
  return bundle + stream;
}

TEST(Bundle, AFunctionWithoutASizeEndsAtTheNext) {
  EXPECT_EQ(function_sizes(object_in_assembly()), kSizes);
}

TEST(Bundle, CompressedOnesAreReadInEachVersionAndMethod) {
  const std::string object = object_in_assembly();
  for (const unsigned version : {1, 2, 3}) {
    for (const bool uses_zstd : {false, true})
      EXPECT_EQ(function_sizes(compressed_bundle(object, version, uses_zstd)), kSizes) << version;
  }
}

TEST(Bundle, EachObjectOfAFileIsVisitedOnce) {
  const std::string object = object_in_assembly();
  const std::string bundle = compressed_bundle(object, 3, true);
  EXPECT_EQ(function_sizes(object + bundle + "CCOB is no bundle" + bundle + object).count("first"),
            4);
}

TEST(Bundle, ADamagedOneIsAnError) {
  for (const bool uses_zstd : {false, true}) {
    const std::string bundle = compressed_bundle(object_in_assembly(), 2, uses_zstd);
    EXPECT_THROW(function_sizes(bundle.substr(0, bundle.size() - 9)), std::runtime_error);
  }
}

}  // namespace
}  // namespace kfdkit::isa::test
