// SPDX-License-Identifier: MIT
//
// rocSPARSE's prebuilt kernels, on small whole numbers so that every sum is exact.
#include <rocsparse/rocsparse.h>

#include "../workloads/check.h"

#define SPARSE(call) CHECK((call) == rocsparse_status_success, "%s failed", #call)

int main() {
  constexpr int kSize = 700;
  start("rocsparse");

  std::vector<int> starts = {0};
  std::vector<int> columns;
  std::vector<double> values;
  std::vector<double> x(kSize);
  std::vector<double> product(kSize);
  std::vector<double> transposed_product(kSize);
  for (int i = 0; i < kSize; ++i)
    x[i] = mix(i) % 19;
  for (int row = 0; row < kSize; ++row) {
    for (int column = 0; column < kSize; ++column) {
      const unsigned noise = mix(row * kSize + column);
      if (noise % (2 + row % 50) != 0)
        continue;
      columns.push_back(column);
      values.push_back(noise / 64 % 9 + 1);
      product[row] += values.back() * x[column];
      transposed_product[column] += values.back() * x[row];
    }
    starts.push_back(columns.size());
  }

  rocsparse_handle handle = nullptr;
  rocsparse_mat_descr general = nullptr;
  SPARSE(rocsparse_create_handle(&handle));
  SPARSE(rocsparse_create_mat_descr(&general));
  const int count = values.size();
  const double* device_x = to_device(x);
  const auto multiply = [&](const double* entries, const int* row_starts, const int* indices) {
    const double one = 1;
    const double zero = 0;
    double* y = to_device(std::vector<double>(kSize));
    SPARSE(rocsparse_dcsrmv(handle, rocsparse_operation_none, kSize, kSize, count, &one, general,
                            entries, row_starts, indices, nullptr, device_x, &zero, y));
    return to_host(y, kSize);
  };
  const double* device_values = to_device(values);
  const int* device_starts = to_device(starts);
  const int* device_columns = to_device(columns);
  CHECK(multiply(device_values, device_starts, device_columns) == product, "csrmv is wrong");

  size_t bytes = 0;
  auto* new_values = device_alloc<double>(count);
  auto* new_starts = device_alloc<int>(kSize + 1);
  auto* rows = device_alloc<int>(count);
  SPARSE(rocsparse_csr2csc_buffer_size(handle, kSize, kSize, count, device_starts, device_columns,
                                       rocsparse_action_numeric, &bytes));
  SPARSE(rocsparse_dcsr2csc(handle, kSize, kSize, count, device_values, device_starts,
                            device_columns, new_values, rows, new_starts, rocsparse_action_numeric,
                            rocsparse_index_base_zero, device_alloc<char>(bytes)));
  CHECK(multiply(new_values, new_starts, rows) == transposed_product, "csr2csc is wrong");
  return pass("csrmv and csr2csc");
}
