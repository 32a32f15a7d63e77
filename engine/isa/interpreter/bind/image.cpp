// SPDX-License-Identifier: MIT
//
// Binds the nodes of ir/image.h. Their handlers work lane by lane, and take all their operands from
// the node.
#include <algorithm>
#include <bit>
#include <cstddef>
#include <functional>
#include <numeric>
#include <span>

#include "engine/isa/interpreter/bind/nodes.h"
#include "engine/isa/interpreter/machine/wave.h"

namespace kfdkit::isa {
namespace {

using Dwords = ElementFormat::Dwords;

constexpr unsigned kWeightDword = offsetof(Tap, weight) / sizeof(u32);

// One lane of a vector value, as an object of a type that has as many dwords.
template <class T>
T get_lane(const Wave& wave, const ir::Value& value, unsigned lane) {
  const Row* rows = &wave.rows[StepWriter::row(value)];
  std::array<u32, sizeof(T) / 4> dwords;
  for (size_t i = 0; i < dwords.size(); ++i)
    dwords[i] = rows[i].lane[lane];
  return std::bit_cast<T>(dwords);
}

template <class T>
void set_lane(Wave& wave, const ir::Value& value, unsigned lane, const T& object) {
  Row* rows = &wave.rows[StepWriter::row(value)];
  const auto dwords = std::bit_cast<std::array<u32, sizeof(T) / 4>>(object);
  for (size_t i = 0; i < dwords.size(); ++i)
    rows[i].lane[lane] = dwords[i];
}

void fill_rows(Wave& wave, const ir::Value& temporary, u32 bits) {
  for (Row& row : std::span(&wave.rows[StepWriter::row(temporary)], temporary.dwords))
    std::ranges::fill(row.lane, bits);
}

bool is_all_zero(const Row& row) {
  return std::reduce(std::begin(row.lane), std::end(row.lane), 0U, std::bit_or()) == 0;
}

const u32* words_of(const Wave& wave, const ir::Value& descriptor) {
  return &wave.sgprs[StepWriter::sgpr(descriptor)];
}

Image image_of(const Wave& wave, const ir::Sampling& sampling) {
  return Image::read(words_of(wave, sampling.image), sampling.rules);
}

Sampler sampler_of(const Wave& wave, const ir::Sampling& sampling, const Image& image) {
  return {words_of(wave, sampling.sampler), sampling.rules, image, sampling.use};
}

void carry_out(Wave& wave, const ir::ConvertElement& node) {
  // In the order of ConvertElement::Conversion.
  constexpr Dwords (ElementFormat::*kConversions[])(const Dwords&)
      const = {&ElementFormat::unpack, &ElementFormat::pack_for_store, &ElementFormat::to_halves,
               &ElementFormat::from_halves};
  const auto convert = kConversions[static_cast<size_t>(node.conversion)];
  const auto read =
      node.descriptor.dwords == 4 ? ElementFormat::of_buffer : ElementFormat::of_image;
  const ElementFormat format = read(words_of(wave, node.descriptor), node.rules);
  for_each_lane(wave.exec(), [&](unsigned lane) {
    set_lane(wave, node.result, lane, (format.*convert)(get_lane<Dwords>(wave, node.source, lane)));
  });
}

void carry_out(Wave& wave, const ir::ReadImageAddress& node) {
  const auto parts =
      image_address_parts(Image::type_in(words_of(wave, node.descriptor)), node.form);
  for (unsigned i = 0; i < parts.size(); ++i) {
    const std::optional<ImageAddressPart> part = parts[i];
    if (!part) {
      fill_rows(wave, node.result.slice(i), 0);
      continue;
    }
    const unsigned code = node.first + part->place;
    const bool exists = code < code::kFirstAgpr && wave.unit->registers.has(code);
    std::ranges::transform(wave.rows[exists ? code - code::kFirstVgpr : 0].lane,
                           wave.rows[StepWriter::row(node.result) + i].lane, [&](u32 dword) {
                             return dword >> part->shift & ~0U >> (32 - part->bits);
                           });
  }
}

void carry_out(Wave& wave, const ir::ReadImageSize& node) {
  const Image image = Image::read(words_of(wave, node.descriptor), node.rules);
  for_each_lane(wave.exec(), [&](unsigned lane) {
    set_lane(wave, node.result, lane, image.size_of_level(get_lane<u32>(wave, node.level, lane)));
  });
}

void carry_out(Wave& wave, const ir::FindTap& node) {
  const Sampler sampler = sampler_of(wave, node.sampling, image_of(wave, node.sampling));
  if (!sampler.uses_tap(node.number)) {
    fill_rows(wave, node.tap.slice(0, kWeightDword), Tap::kNowhere);
    fill_rows(wave, node.tap.slice(kWeightDword), 0);
    return;
  }
  for_each_lane(wave.exec(), [&](unsigned lane) {
    const auto coordinates = get_lane<std::array<float, 3>>(wave, node.coordinates, lane);
    set_lane(wave, node.tap, lane, sampler.find_tap(coordinates, node.number));
  });
}

void carry_out(Wave& wave, const ir::AddTap& node) {
  if (node.begins_sample) {
    fill_rows(wave, node.result, 0);
    fill_rows(wave, node.sum, 0);
  }
  if (is_all_zero(wave.rows[StepWriter::row(node.tap) + kWeightDword]))
    return;
  const Image image = image_of(wave, node.sampling);
  const Sampler sampler = sampler_of(wave, node.sampling, image);
  for_each_lane(wave.exec(), [&](unsigned lane) {
    const auto tap = get_lane<Tap>(wave, node.tap, lane);
    if (tap.weight == 0)
      return;
    const Dwords components = tap.texel[0] == Tap::kNowhere
                                  ? sampler.border_colour()
                                  : image.format.unpack(get_lane<Dwords>(wave, node.element, lane));
    auto sum = get_lane<TapSum>(wave, node.sum, lane);
    set_lane(wave, node.result, lane, sum.add(components, tap.weight));
    set_lane(wave, node.sum, lane, sum);
  });
}

// With no active lane, the descriptors may hold anything, and must not stop the queue.
template <class Node>
void bind_image_node(StepWriter& out, const Node& node) {
  const Handler run = [](Wave& wave, const Step& step) {
    if (wave.exec() != 0)
      carry_out(wave, step.node<Node>());
  };
  out.emit({.run = run, .kept_node = out.keep(node)});
}

}  // namespace

void bind(StepWriter& out, const ir::ConvertElement& node) { bind_image_node(out, node); }
void bind(StepWriter& out, const ir::ReadImageAddress& node) { bind_image_node(out, node); }
void bind(StepWriter& out, const ir::ReadImageSize& node) { bind_image_node(out, node); }
void bind(StepWriter& out, const ir::FindTap& node) { bind_image_node(out, node); }
void bind(StepWriter& out, const ir::AddTap& node) { bind_image_node(out, node); }

}  // namespace kfdkit::isa
