// The calls of cuBLAS that take its handle. Only the product of two float matrices computes.
#include "stand_in.h"

#include <library_types.h>

// Large and empty, so that a real function that is given it says "not initialized".
int STAND_IN(cublasCreate_v2)(void **handle) {
  *handle = calloc(1, 1 << 16);
  return 0;
}

int STAND_IN(cublasLtCreate)(void **handle) { return STAND_IN(cublasCreate_v2)(handle); }

// Zero is the default of both modes.
int STAND_IN(cublasGetMathMode)(void *handle, int *mode) { return *mode = 0; }
int STAND_IN(cublasGetPointerMode_v2)(void *handle, int *mode) { return *mode = 0; }

int STAND_IN(cublasGetStream_v2)(void *handle, void **stream) {
  *stream = NULL;
  return 0;
}

ACCEPTED(cublasDestroy_v2)
ACCEPTED(cublasLtDestroy)
ACCEPTED(cublasSetMathMode)
ACCEPTED(cublasSetPointerMode_v2)
ACCEPTED(cublasSetStream_v2)
ACCEPTED(cublasSetWorkspace_v2)

// Matrices are stored column by column, with `stride` values from one column to the next.
static float element(const float *matrix, int stride, bool transposed, int row, int column) {
  return transposed ? matrix[(size_t)row * stride + column] : matrix[(size_t)column * stride + row];
}

// C = alpha A B + beta C
int STAND_IN(cublasSgemm_v2)(void *handle, int transpose_a, int transpose_b, int rows, int columns,
                             int depth, const float *alpha, const float *a, int a_stride,
                             const float *b, int b_stride, const float *beta, float *c,
                             int c_stride) {
  record("call\tcublasSgemm");
  for (int column = 0; column < columns; column++) {
    for (int row = 0; row < rows; row++) {
      float sum = 0;
      for (int i = 0; i < depth; i++) {
        sum += element(a, a_stride, transpose_a, row, i) *
               element(b, b_stride, transpose_b, i, column);
      }
      // With a beta of zero, C may hold anything, NaN included.
      float *result = &c[(size_t)column * c_stride + row];
      *result = *alpha * sum + (*beta == 0 ? 0 : *beta * *result);
    }
  }
  return 0;
}

int STAND_IN(cublasGemmEx)(void *handle, int transpose_a, int transpose_b, int rows, int columns,
                           int depth, const void *alpha, const void *a, cudaDataType a_type,
                           int a_stride, const void *b, cudaDataType b_type, int b_stride,
                           const void *beta, void *c, cudaDataType c_type, int c_stride) {
  if (a_type != CUDA_R_32F || b_type != CUDA_R_32F || c_type != CUDA_R_32F) {
    record("call\tcublasGemmEx");
    return 0;
  }
  return STAND_IN(cublasSgemm_v2)(handle, transpose_a, transpose_b, rows, columns, depth, alpha, a,
                                  a_stride, b, b_stride, beta, c, c_stride);
}

// Its arguments are the first ones of cublasGemmEx.
int STAND_IN(cublasSgemmEx)() __attribute__((alias("stand_in_cublasGemmEx")));

// cublasLtMatmulHeuristicResult_t
struct algorithm {
  uint64_t opaque[8];
  size_t workspace_bytes;
  int status;
  float waves;
  int reserved[4];
};

// There is one algorithm, and it needs no workspace.
int STAND_IN(cublasLtMatmulAlgoGetHeuristic)(void *handle, void *product, void *a, void *b, void *c,
                                             void *d, void *preference, int wanted,
                                             struct algorithm *algorithms, int *found) {
  algorithms[0] = (struct algorithm){.waves = 1};
  *found = 1;
  return 0;
}

RECORDED(cublasLtMatmul)
RECORDED(cublasDgemm_v2)
RECORDED(cublasSgemv_v2)
RECORDED(cublasSgemmBatched)
RECORDED(cublasSgemmStridedBatched)
RECORDED(cublasGemmBatchedEx)
RECORDED(cublasGemmStridedBatchedEx)
