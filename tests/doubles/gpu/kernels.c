// The few kernels that compute, on the CPU: those whose values the wizard compares.
// Every other kernel is recorded and leaves its output as it was.
#include "stand_in.h"

// A kernel's arguments arrive as an array of pointers to their values.
#define ARGUMENT(type, index) (*(type *)arguments[index])

// Copies a tensor of three axes, so that axis i of the input becomes axis order[i].
static void permute(const float *input, const int sizes[3], const int order[3], float *output) {
  int output_sizes[3], from[3], to[3];
  for (int axis = 0; axis < 3; axis++) output_sizes[order[axis]] = sizes[axis];
  for (from[0] = 0; from[0] < sizes[0]; from[0]++) {
    for (from[1] = 0; from[1] < sizes[1]; from[1]++) {
      for (from[2] = 0; from[2] < sizes[2]; from[2]++) {
        for (int axis = 0; axis < 3; axis++) to[order[axis]] = from[axis];
        output[(to[0] * output_sizes[1] + to[1]) * output_sizes[2] + to[2]] = *input++;
      }
    }
  }
}

// Conv2D changes the layout of its tensors with these two, in core/kernels/conv_2d_gpu.h.
// Their template arguments are in the mangled name, where f is float and j is uint32.
static void transpose(const char *name, void **arguments) {
  int order[3];
  const char *simple = strstr(name, "ShuffleInTensor3Simple");
  if (simple && sscanf(simple, "ShuffleInTensor3SimpleIfLi%dELi%dELi%dE", &order[0], &order[1],
                       &order[2]) == 3) {
    permute(ARGUMENT(float *, 1), arguments[2], order, ARGUMENT(float *, 3));
  } else if (strstr(name, "SwapDimension1And2InTensor3UsingTilesIf") ||
             strstr(name, "SwapDimension1And2InTensor3UsingTilesIj")) {
    permute(ARGUMENT(float *, 0), arguments[1], (int[]){0, 2, 1}, ARGUMENT(float *, 2));
  }
}

// The kernel of the wizard's sample.
static void saxpy(int length, float a, const float *x, float *y) {
  for (int i = 0; i < length; i++) y[i] += a * x[i];
}

void run_kernel(const char *api, const char *name, void **arguments) {
  record("launch\t%s\t%s", api, name);
  if (strstr(name, "SaxpyKernel")) {
    saxpy(ARGUMENT(int, 0), ARGUMENT(float, 1), ARGUMENT(float *, 2), ARGUMENT(float *, 3));
  } else {
    transpose(name, arguments);
  }
}
