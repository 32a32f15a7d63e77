// SPDX-License-Identifier: MIT
// Copies to and from arrays, textures of two and three dimensions, and a surface. The expected
// values follow the appendix "Texture Fetching" of the CUDA C++ Programming Guide, as HIP does.
#include <algorithm>
#include <cmath>

#include "check.h"

constexpr int kWidth = 32;
constexpr int kHeight = 16;
constexpr int kDepth = 4;
constexpr int kTexels = kWidth * kHeight;

// Where work-item i samples, in texels. Each point is an odd number of eighths, which a filter's
// weights hold exactly. Many lie outside the texture.
__host__ __device__ float point(unsigned i, unsigned axis, int size) {
  return (mix(3 * i + axis) % (12 * size) * 2 + 1) / 8.0f - size;
}

__global__ void sample_2d(hipTextureObject_t texture, bool normalized, float* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = tex2D<float>(texture, point(i, 0, kWidth) / (normalized ? kWidth : 1),
                        point(i, 1, kHeight) / (normalized ? kHeight : 1));
}

__global__ void sample_3d(hipTextureObject_t texture, float4* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = tex3D<float4>(texture, point(i, 0, kWidth), point(i, 1, kHeight), point(i, 2, kDepth));
}

// A surface's x counts bytes.
__global__ void double_texels(hipSurfaceObject_t surface) {
  const int x = threadIdx.x * sizeof(float);
  float value = 0;
  surf2Dread(&value, surface, x, blockIdx.x);
  surf2Dwrite(2 * value, surface, x, blockIdx.x);
}

hipResourceDesc resource_of(hipArray_t array) {
  hipResourceDesc resource = {};
  resource.resType = hipResourceTypeArray;
  resource.res.array.array = array;
  return resource;
}

hipTextureObject_t make_texture(hipArray_t array, hipTextureDesc how, hipTextureAddressMode mode) {
  const hipResourceDesc resource = resource_of(array);
  std::fill_n(how.addressMode, 3, mode);
  hipTextureObject_t texture = nullptr;
  HIP(hipCreateTextureObject(&texture, &resource, &how, nullptr));
  return texture;
}

// The texel that an index stands for, or -1 for the border.
int resolve(hipTextureAddressMode mode, int index, int size) {
  const int phase = (index + 4 * size) % (2 * size);
  switch (mode) {
    case hipAddressModeWrap:
      return phase % size;
    case hipAddressModeMirror:
      return std::min(phase, 2 * size - 1 - phase);
    case hipAddressModeClamp:
      return std::clamp(index, 0, size - 1);
    default:
      return index >= 0 && index < size ? index : -1;
  }
}

float expected_sample(const std::vector<float>& texels, hipTextureAddressMode mode, bool linear,
                      float x, float y) {
  const auto texel = [&](int i, int j) {
    const int column = resolve(mode, i, kWidth);
    const int row = resolve(mode, j, kHeight);
    return column < 0 || row < 0 ? 0 : texels[row * kWidth + column];
  };
  if (!linear)
    return texel(std::floor(x), std::floor(y));
  const int i = std::floor(x - 0.5f);
  const int j = std::floor(y - 0.5f);
  const float a = x - 0.5f - i;
  const float b = y - 0.5f - j;
  return (1 - a) * (1 - b) * texel(i, j) + a * (1 - b) * texel(i + 1, j) +
         (1 - a) * b * texel(i, j + 1) + a * b * texel(i + 1, j + 1);
}

void check_filters(hipArray_t array, const std::vector<float>& texels) {
  float* out = device_alloc<float>(kTexels);
  for (const auto mode :
       {hipAddressModeWrap, hipAddressModeMirror, hipAddressModeClamp, hipAddressModeBorder}) {
    for (const bool linear : {false, true}) {
      hipTextureDesc how = {};
      how.filterMode = linear ? hipFilterModeLinear : hipFilterModePoint;
      how.normalizedCoords = mode == hipAddressModeWrap || mode == hipAddressModeMirror;
      const hipTextureObject_t texture = make_texture(array, how, mode);
      LAUNCH(sample_2d, kHeight, kWidth, 0, nullptr, texture, how.normalizedCoords != 0, out);
      const std::vector<float> got = to_host(out, kTexels);
      for (int i = 0; i < kTexels; ++i) {
        const float want =
            expected_sample(texels, mode, linear, point(i, 0, kWidth), point(i, 1, kHeight));
        CHECK(got[i] == want, "address mode %d, linear %d: sample %d is %g, not %g", mode, linear,
              i, got[i], want);
      }
      HIP(hipDestroyTextureObject(texture));
    }
  }
}

void check_surface(hipArray_t array, const std::vector<float>& texels) {
  const hipResourceDesc resource = resource_of(array);
  hipSurfaceObject_t surface = {};
  HIP(hipCreateSurfaceObject(&surface, &resource));
  LAUNCH(double_texels, kHeight, kWidth, 0, nullptr, surface);
  HIP(hipDeviceSynchronize());
  std::vector<float> got(kTexels);
  constexpr size_t kRow = kWidth * sizeof(float);
  HIP(hipMemcpy2DFromArray(got.data(), kRow, array, 0, 0, kRow, kHeight, hipMemcpyDeviceToHost));
  for (int i = 0; i < kTexels; ++i)
    CHECK(got[i] == 2 * texels[i], "surface texel %d is %g, not %g", i, got[i], 2 * texels[i]);
  HIP(hipDestroySurfaceObject(surface));
}

// Four bytes for each texel, which are read as floats from 0 to 1.
void check_volume() {
  std::vector<uint32_t> texels(kTexels * kDepth);
  for (size_t i = 0; i < texels.size(); ++i)
    texels[i] = mix(i);
  // Not hipCreateChannelDesc<uchar4>(), which is signed in HIP 5.2.
  const hipChannelFormatDesc format =
      hipCreateChannelDesc(8, 8, 8, 8, hipChannelFormatKindUnsigned);
  hipMemcpy3DParms copy = {};
  copy.extent = make_hipExtent(kWidth, kHeight, kDepth);
  copy.srcPtr = make_hipPitchedPtr(texels.data(), kWidth * sizeof(uint32_t), kWidth, kHeight);
  copy.kind = hipMemcpyHostToDevice;
  HIP(hipMalloc3DArray(&copy.dstArray, &format, copy.extent, hipArrayDefault));
  HIP(hipMemcpy3D(&copy));

  hipTextureDesc how = {};
  how.readMode = hipReadModeNormalizedFloat;
  float4* out = device_alloc<float4>(kTexels);
  LAUNCH(sample_3d, kHeight, kWidth, 0, nullptr,
         make_texture(copy.dstArray, how, hipAddressModeClamp), out);
  const std::vector<float4> got = to_host(out, kTexels);
  for (int i = 0; i < kTexels; ++i) {
    const auto index = [&](unsigned axis, int size) {
      return resolve(hipAddressModeClamp, std::floor(point(i, axis, size)), size);
    };
    const uint32_t texel =
        texels[(index(2, kDepth) * kHeight + index(1, kHeight)) * kWidth + index(0, kWidth)];
    const float components[] = {got[i].x, got[i].y, got[i].z, got[i].w};
    for (int c = 0; c < 4; ++c)
      CHECK(std::abs(components[c] * 255 - (texel >> 8 * c & 255)) < 1e-3,
            "component %d of 3-D sample %d is %g, from the texel %#x", c, i, components[c], texel);
  }
}

int main() {
  start("textures");
  need_devices(1);
  std::vector<float> texels(kTexels);
  for (int i = 0; i < kTexels; ++i)
    texels[i] = mix(i) % 1000;
  const hipChannelFormatDesc format = hipCreateChannelDesc<float>();
  hipArray_t array = nullptr;
  HIP(hipMallocArray(&array, &format, kWidth, kHeight, hipArrayDefault));
  constexpr size_t kRow = kWidth * sizeof(float);
  HIP(hipMemcpy2DToArray(array, 0, 0, texels.data(), kRow, kRow, kHeight, hipMemcpyHostToDevice));

  check_filters(array, texels);
  check_surface(array, texels);
  check_volume();
  return pass("both filters in four address modes, a surface, and a 3-D texture of bytes");
}
