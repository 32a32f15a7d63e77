// SPDX-License-Identifier: MIT
//
// Compares rocblas_gemm_ex with the CPU, for each combination of data types that it supports. The
// operands are small whole numbers, so every order of summing gives the same result in every type,
// and the comparison is exact. The output is in the Test Anything Protocol.
#include <rocblas/rocblas.h>

#include <algorithm>
#include <bit>
#include <complex>
#include <cstdint>
#include <format>
#include <iostream>
#include <memory>
#include <random>
#include <source_location>
#include <string>
#include <vector>

#include "hip_memory.h"

namespace {

using Number = std::complex<double>;  // Holds a value of any of the types.

void check(rocblas_status status, std::source_location where = std::source_location::current()) {
  if (status != rocblas_status_success)
    throw std::runtime_error(
        std::format("line {}: {}", where.line(), rocblas_status_to_string(status)));
}

// One of rocBLAS's data types, and how its values lie in memory.
struct Type {
  const char* name;
  rocblas_datatype id;
  size_t bytes;
  bool is_complex;
  void (*store)(void* to, Number value);
  Number (*load)(const void* from);
};

// The upper half of a float. Cutting off the lower one is exact for whole numbers up to 256.
struct Bfloat16 {
  explicit Bfloat16(double value)
      : bits(std::bit_cast<uint32_t>(static_cast<float>(value)) >> 16) {}
  explicit operator double() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

template <class T>
constexpr Type real_type(const char* name, rocblas_datatype id) {
  return {
      name,
      id,
      sizeof(T),
      false,
      [](void* to, Number value) { *static_cast<T*>(to) = static_cast<T>(value.real()); },
      [](const void* from) -> Number { return static_cast<double>(*static_cast<const T*>(from)); }};
}

template <class T>
constexpr Type complex_type(const char* name, rocblas_datatype id) {
  using Pair = std::complex<T>;
  return {name,
          id,
          sizeof(Pair),
          true,
          [](void* to, Number value) { *static_cast<Pair*>(to) = static_cast<Pair>(value); },
          [](const void* from) -> Number { return *static_cast<const Pair*>(from); }};
}

constexpr Type kF16 = real_type<_Float16>("f16", rocblas_datatype_f16_r);
constexpr Type kBf16 = real_type<Bfloat16>("bf16", rocblas_datatype_bf16_r);
constexpr Type kF32 = real_type<float>("f32", rocblas_datatype_f32_r);
constexpr Type kF64 = real_type<double>("f64", rocblas_datatype_f64_r);
constexpr Type kI8 = real_type<int8_t>("i8", rocblas_datatype_i8_r);
constexpr Type kI32 = real_type<int32_t>("i32", rocblas_datatype_i32_r);
constexpr Type kC32 = complex_type<float>("c32", rocblas_datatype_f32_c);
constexpr Type kC64 = complex_type<double>("c64", rocblas_datatype_f64_c);

struct Types {
  const Type& input;
  const Type& output;
  const Type& compute;
  int largest;  // The largest operand that keeps results exact in the output and compute types.
};

// All that rocblas-functions.h lists for rocblas_gemm_ex.
constexpr Types kTypes[] = {{kF16, kF16, kF16, 2},       {kF16, kF16, kF32, 2},
                            {kF16, kF32, kF32, 100},     {kBf16, kBf16, kF32, 1},
                            {kBf16, kF32, kF32, 100},    {kF32, kF32, kF32, 100},
                            {kF64, kF64, kF64, 100'000}, {kC32, kC32, kC32, 50},
                            {kC64, kC64, kC64, 100'000}, {kI8, kI32, kI32, 127}};

struct Shape {
  int m, n, k;
  int padding;  // Unused elements after each column.
  Number alpha, beta;
};

// The shapes cover whole tiles, partial tiles in every dimension, a large k with a small result,
// and 1x1x1.
constexpr Shape kShapes[] = {{64, 64, 64, 0, 1, 0},       {128, 256, 96, 0, 1, {2, -1}},
                             {97, 35, 71, 3, {-2, 1}, 1}, {129, 131, 33, 1, 1, 0},
                             {16, 8, 515, 0, 1, -1},      {1, 70, 9, 0, 2, 0},
                             {1, 1, 1, 0, 1, 1}};

// A matrix in column-major order, with a copy on the GPU.
class Matrix {
 public:
  Matrix(const Type& type, int rows, int columns, int padding, int largest, std::mt19937& random)
      : type_(type), stride_(rows + padding), bytes_(type.bytes * stride_ * columns) {
    std::uniform_int_distribution<int> pick(-largest, largest);
    for (size_t at = 0; at < bytes_.size(); at += type.bytes)
      type.store(&bytes_[at], Number(pick(random), pick(random)));
    device_ = std::make_unique<DeviceArray<std::byte>>(bytes_);
  }

  int stride() const { return stride_; }
  void* device() const { return device_->get(); }

  // The host's copy, with its padding.
  std::vector<Number> values() const {
    std::vector<Number> values;
    for (size_t at = 0; at < bytes_.size(); at += type_.bytes)
      values.push_back(type_.load(&bytes_[at]));
    return values;
  }
  void download() { bytes_ = device_->download(); }

 private:
  const Type& type_;
  const int stride_;
  std::vector<std::byte> bytes_;
  std::unique_ptr<DeviceArray<std::byte>> device_;
};

// BLAS's letters: N for as it is, T for transposed, and C for transposed and conjugated.
rocblas_operation operation(char letter) {
  if (letter == 'N')
    return rocblas_operation_none;
  return letter == 'T' ? rocblas_operation_transpose : rocblas_operation_conjugate_transpose;
}

Number element(const std::vector<Number>& values, int stride, char letter, int row, int column) {
  const Number value = values[letter == 'N' ? row + column * stride : column + row * stride];
  return letter == 'C' ? std::conj(value) : value;
}

// D = alpha * A * B + beta * C. Throws if an element of D, or of its padding, is wrong.
void multiply(rocblas_handle handle, const Types& types, char letter_a, char letter_b,
              const Shape& shape) {
  const auto [m, n, k, padding, wanted_alpha, wanted_beta] = shape;
  std::mt19937 random(m * n * k);
  const bool plain_a = letter_a == 'N';
  const bool plain_b = letter_b == 'N';
  const Matrix a(types.input, plain_a ? m : k, plain_a ? k : m, padding, types.largest, random);
  const Matrix b(types.input, plain_b ? k : n, plain_b ? n : k, padding, types.largest, random);
  const Matrix c(types.output, m, n, padding, types.largest, random);
  Matrix d(types.output, m, n, padding, types.largest, random);

  // Room for a scalar of any type. A real type drops the imaginary part.
  Number stored_alpha;
  Number stored_beta;
  types.compute.store(&stored_alpha, wanted_alpha);
  types.compute.store(&stored_beta, wanted_beta);
  const Number alpha = types.compute.load(&stored_alpha);
  const Number beta = types.compute.load(&stored_beta);

  const std::vector<Number> left = a.values();
  const std::vector<Number> right = b.values();
  const std::vector<Number> addend = c.values();
  std::vector<Number> expected = d.values();
  for (int column = 0; column < n; ++column) {
    for (int row = 0; row < m; ++row) {
      Number sum = 0;
      for (int i = 0; i < k; ++i)
        sum += element(left, a.stride(), letter_a, row, i) *
               element(right, b.stride(), letter_b, i, column);
      const int at = row + column * d.stride();
      expected[at] = alpha * sum + beta * addend[at];
    }
  }

  check(rocblas_gemm_ex(handle, operation(letter_a), operation(letter_b), m, n, k, &stored_alpha,
                        a.device(), types.input.id, a.stride(), b.device(), types.input.id,
                        b.stride(), &stored_beta, c.device(), types.output.id, c.stride(),
                        d.device(), types.output.id, d.stride(), types.compute.id,
                        rocblas_gemm_algo_standard, 0, 0));
  d.download();
  const std::vector<Number> got = d.values();
  const auto [wrong, right_value] = std::ranges::mismatch(got, expected);
  if (wrong != got.end()) {
    const auto at = wrong - got.begin();
    throw std::runtime_error(std::format("D[{},{}] is {}{:+}i, not {}{:+}i", at % d.stride(),
                                         at / d.stride(), wrong->real(), wrong->imag(),
                                         right_value->real(), right_value->imag()));
  }
}

// Returns the number of cases that failed.
int multiply_all(rocblas_handle handle) {
  int cases = 0;
  int failed = 0;
  for (const Types& types : kTypes) {
    const std::string_view letters = types.input.is_complex ? "NTC" : "NT";
    for (const char letter_a : letters) {
      for (const char letter_b : letters) {
        for (const Shape& shape : kShapes) {
          const std::string name = std::format(
              "{} - {} to {} in {}, {}{}, {}x{}x{}", ++cases, types.input.name, types.output.name,
              types.compute.name, letter_a, letter_b, shape.m, shape.n, shape.k);
          try {
            multiply(handle, types, letter_a, letter_b, shape);
            std::cout << "ok " << name << '\n';
          } catch (const std::runtime_error& error) {
            std::cout << "not ok " << name << ": " << error.what() << '\n';
            ++failed;
          }
        }
      }
    }
  }
  std::cout << std::format("1..{}\n# {} passed, {} failed\n", cases, cases - failed, failed);
  return failed;
}

}  // namespace

int main() try {
  std::cout << std::unitbuf;
  std::string version(64, '\0');
  check(rocblas_get_version_string(version.data(), version.size()));
  std::cout << "# rocBLAS " << version.substr(0, version.find('\0')) << '\n';

  rocblas_handle handle = nullptr;
  check(rocblas_create_handle(&handle));
  const int failed = multiply_all(handle);
  check(rocblas_destroy_handle(handle));
  return failed != 0;
} catch (const std::exception& error) {
  std::cout << "Bail out! " << error.what() << '\n';
  return 1;
}
