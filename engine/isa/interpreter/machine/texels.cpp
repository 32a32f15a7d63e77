// SPDX-License-Identifier: MIT
#include "engine/isa/interpreter/machine/texels.h"

#include <functional>
#include <numeric>

#include "engine/isa/ops/sampler.h"

namespace kfdkit::isa {

LocatedTexels locate_texels(Wave& wave, const Step& step) {
  // Most taps of most samples are unused, so this case must be quick.
  const Row* texels = &wave.rows[step.src[0]];
  const Row& x = texels[0];
  if (wave.exec() == 0 ||
      std::reduce(std::begin(x.lane), std::end(x.lane), ~0U, std::bit_and()) == Tap::kNowhere)
    return {};

  const auto& access = step.node<ir::Access>();
  const Image image = Image::read(&wave.sgprs[step.scalar[0].index],
                                  std::get<ir::ImageAddress>(access.address).rules);
  const u32 bytes = image.format.bytes();
  if (access.kind == ir::Access::Kind::kAtomic && bytes != 0 && bytes != access.bytes)
    throw UnsupportedDescriptor{"an atomic on elements of another size", "the size in bytes",
                                bytes};

  u64 inside = 0;
  for_each_lane(wave.exec(), [&](unsigned lane) {
    const std::optional<u64> address = image.address_of(
        {texels[0].lane[lane], texels[1].lane[lane], texels[2].lane[lane], texels[3].lane[lane]});
    if (!address)
      return;
    wave.rows[row::kAddress].lane[lane] = *address;
    wave.rows[row::kAddress + 1].lane[lane] = *address >> 32;
    inside |= u64{1} << lane;
  });
  return {inside, bytes};
}

}  // namespace kfdkit::isa
