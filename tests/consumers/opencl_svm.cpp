// SPDX-License-Identifier: MIT
//
// An OpenCL kernel follows the pointers of a list that the host has built in shared virtual memory,
// and puts the sums into an ordinary buffer.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr size_t kNodes = 200;

struct Node {
  Node* next;
  cl_long value;
};

const char* source = R"(
    typedef struct Node { global struct Node* next; long value; } Node;
    kernel void sum_the_rest(global Node* nodes, global long* sums) {
      long sum = 0;
      for (global Node* node = nodes + get_global_id(0); node; node = node->next)
        sum += node->value;
      sums[get_global_id(0)] = sum;
    })";

void check(cl_int status, const char* what) {
  if (status != CL_SUCCESS) {
    std::printf("FAIL opencl_svm: %s gave %d\n", what, status);
    std::exit(EXIT_FAILURE);
  }
}
#define CHECK(call) check(call, #call)

// Calls a function that makes an object, and whose last argument takes its status.
template <class Function, class... Args>
auto create(const char* what, Function function, Args... args) {
  cl_int status = CL_SUCCESS;
  const auto object = function(args..., &status);
  check(status, what);
  return object;
}
#define CREATE(function, ...) create(#function, function, __VA_ARGS__)

}  // namespace

int main() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  CHECK(clGetPlatformIDs(1, &platform, nullptr));
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr));
  cl_context context = CREATE(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  cl_command_queue queue = CREATE(clCreateCommandQueueWithProperties, context, device, nullptr);
  cl_program program = CREATE(clCreateProgramWithSource, context, 1, &source, nullptr);
  CHECK(clBuildProgram(program, 1, &device, "-cl-std=CL2.0", nullptr, nullptr));
  cl_kernel kernel = CREATE(clCreateKernel, program, "sum_the_rest");

  const size_t bytes = kNodes * sizeof(Node);
  auto* nodes = static_cast<Node*>(clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0));
  check(nodes ? CL_SUCCESS : CL_OUT_OF_RESOURCES, "clSVMAlloc");
  CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, nodes, bytes, 0, nullptr, nullptr));
  for (size_t index = 0; index < kNodes; ++index)
    nodes[index] = {index != 0 ? &nodes[index - 1] : nullptr, static_cast<cl_long>(index)};
  CHECK(clEnqueueSVMUnmap(queue, nodes, 0, nullptr, nullptr));

  std::vector<cl_long> sums(kNodes);
  const size_t sum_bytes = kNodes * sizeof(cl_long);
  cl_mem buffer = CREATE(clCreateBuffer, context, CL_MEM_WRITE_ONLY, sum_bytes, nullptr);
  CHECK(clSetKernelArgSVMPointer(kernel, 0, nodes));
  CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffer));
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kNodes, nullptr, 0, nullptr, nullptr));
  CHECK(
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sum_bytes, sums.data(), 0, nullptr, nullptr));
  for (size_t index = 0; index < kNodes; ++index)
    check(sums[index] != static_cast<cl_long>(index * (index + 1) / 2), "the comparison");
  std::printf("PASS opencl_svm: a list of %zu nodes\n", kNodes);
}
