// SPDX-License-Identifier: MIT
// Tiled matrix product: 2-D grid, LDS, barriers, ragged edges. Small integers keep it exact.
#include "check.h"

constexpr int kTile = 16;

__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float ta[kTile][kTile], tb[kTile][kTile];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * kTile + y, col = blockIdx.x * kTile + x;
  float sum = 0;
  for (int k0 = 0; k0 < k; k0 += kTile) {
    ta[y][x] = row < m && k0 + x < k ? a[row * k + k0 + x] : 0.0f;
    tb[y][x] = col < n && k0 + y < k ? b[(k0 + y) * n + col] : 0.0f;
    __syncthreads();
    for (int j = 0; j < kTile; j++)
      sum += ta[y][j] * tb[j][x];
    __syncthreads();
  }
  if (row < m && col < n)
    c[row * n + col] = sum;
}

int main() {
  start("matmul_lds");
  need_devices(1);
  const int m = 70, n = 90, k = 100;
  std::vector<float> a(m * k), b(k * n);
  for (size_t i = 0; i < a.size(); i++)
    a[i] = int(mix(i) % 41) - 20;
  for (size_t i = 0; i < b.size(); i++)
    b[i] = int(mix(~i) % 41) - 20;
  float *da = to_device(a), *db = to_device(b), *dc = device_alloc<float>(m * n);
  HIP(hipMemset(dc, 0xff, m * n * sizeof(float)));
  const dim3 grid(blocks_for(n, kTile), blocks_for(m, kTile)), block(kTile, kTile);
  LAUNCH(matmul, grid, block, 0, 0, da, db, dc, m, n, k);
  std::vector<float> c = to_host(dc, m * n);
  for (int r = 0; r < m; r++)
    for (int q = 0; q < n; q++) {
      float want = 0;
      for (int j = 0; j < k; j++)
        want += a[r * k + j] * b[j * n + q];
      CHECK(c[r * n + q] == want, "c[%d][%d] is %g, want %g", r, q, c[r * n + q], want);
    }
  for (float* p : {da, db, dc})
    HIP(hipFree(p));
  return pass("70x100 by 100x90");
}
