// SPDX-License-Identifier: MIT
//
// Image instructions. An image has only one mip level here, so a sample's level of detail cannot
// change its result. Gradients matter only because the coordinates come after them.
#pragma once

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

struct ImageLoad {
  bool has_level = false;
};
struct ImageStore {
  bool has_level = false;
};
// The instruction's DMASK chooses between the two sizes.
struct ImageAtomic {
  Op op32;
  Op op64;
};
struct ImageSample {
  ImageAddressForm::Gradients gradients = ImageAddressForm::Gradients::kNone;
};

void lower(const ImageLoad& rule, Builder& b, const Instruction& in);
void lower(const ImageStore& rule, Builder& b, const Instruction& in);
void lower(const ImageAtomic& rule, Builder& b, const Instruction& in);
void lower(const ImageSample& rule, Builder& b, const Instruction& in);
void lower_image_gather(Builder& b, const Instruction& in);
void lower_image_size(Builder& b, const Instruction& in);

}  // namespace kfdkit::isa
