// The driver's calls that load GPU code and launch it. judge.py decides what may be loaded.
#include "stand_in.h"

#include <fatbinary_section.h>
#include <stdatomic.h>
#include <unistd.h>

struct fatbin_header {
  uint32_t magic;
  uint16_t version, header_bytes;
  uint64_t body_bytes;
};
#define FATBIN_MAGIC 0xBA55ED50
#define ELF_HEADER_BYTES 64

// The driver is given no size: each kind of image tells its own.
static size_t image_bytes(const void *image) {
  const struct fatbin_header *fatbin = image;
  if (fatbin->magic == FATBIN_MAGIC) return fatbin->header_bytes + fatbin->body_bytes;
  if (memcmp(image, "\177ELF", 4) == 0) return ELF_HEADER_BYTES;  // It names the target.
  return strlen(image);
}

// FNV-1a
static uint64_t hash(const unsigned char *data, size_t bytes) {
  uint64_t sum = 0xCBF29CE484222325;
  for (size_t i = 0; i < bytes; i++) sum = (sum ^ data[i]) * 0x100000001B3;
  return sum;
}

// Has judge.py write its verdict on the image into the named file.
static void write_verdict(const void *image, size_t bytes, char *verdict_file) {
  static atomic_int serial;
  char image_file[4200];
  snprintf(image_file, sizeof image_file, "%s.%d.%d", verdict_file, (int)getpid(), serial++);
  FILE *file = fopen(image_file, "wb");
  if (!file) return;
  size_t written = fwrite(image, 1, bytes, file);
  if (fclose(file) == 0 && written == bytes) run_judge(image_file, verdict_file);
  remove(image_file);
}

CUresult judge_image(const void *image) {
  const __fatBinC_Wrapper_t *wrapper = image;
  if (wrapper->magic == FATBINC_MAGIC) image = wrapper->data;
  size_t bytes = image_bytes(image);

  // Verdicts are kept by content, since ptxas can take many seconds over one module.
  char path[4096];
  snprintf(path, sizeof path, "%s/%016llx", setting("STAND_IN_GPU_VERDICTS"),
           (unsigned long long)hash(image, bytes));
  if (access(path, R_OK) != 0) write_verdict(image, bytes, path);

  char verdict[1024] = "999\tunknown\t\tThe stand-in's judge gave no verdict.";
  FILE *file = fopen(path, "rb");
  if (file) {
    fgets(verdict, sizeof verdict, file);
    fclose(file);
  }
  record("module\t%s", verdict);
  return atoi(verdict);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  CUresult status = judge_image(image);
  *module = status == CUDA_SUCCESS ? new_handle() : NULL;
  return status;
}

CUresult cuModuleLoadFatBinary(CUmodule *module, const void *image) {
  return cuModuleLoadData(module, image);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  for (unsigned i = 0; i < count; i++) {
    bool is_log_size = options[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES ||
                       options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES;
    if (is_log_size) values[i] = 0;
  }
  return cuModuleLoadData(module, image);
}

CUresult cuModuleUnload(CUmodule module) {
  free(module);
  return CUDA_SUCCESS;
}

// A function is its name.
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  if (!module) return CUDA_ERROR_INVALID_HANDLE;
  *function = (CUfunction)strdup(name);
  return CUDA_SUCCESS;
}

// XLA copies its constants here. Their sizes are not read from the image, so each gets plenty.
CUresult cuModuleGetGlobal(CUdeviceptr *start, size_t *bytes, CUmodule module, const char *name) {
  enum { PLENTY = 16 << 20 };
  if (start) *start = (CUdeviceptr)calloc(1, PLENTY);
  if (bytes) *bytes = PLENTY;
  return CUDA_SUCCESS;
}

// The linker judges every part, and its output is the last of them.
struct CUlinkState_st {
  void *image;
  size_t bytes;
};

CUresult cuLinkCreate(unsigned count, CUjit_option *options, void **values, CUlinkState *link) {
  *link = calloc(1, sizeof **link);
  return CUDA_SUCCESS;
}

CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void *image, size_t bytes,
                       const char *name, unsigned count, CUjit_option *options, void **values) {
  free(link->image);
  link->image = memcpy(calloc(1, bytes + 1), image, bytes);
  link->bytes = bytes;
  return judge_image(link->image);
}

CUresult cuLinkComplete(CUlinkState link, void **image, size_t *bytes) {
  *image = link->image;
  *bytes = link->bytes;
  return CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState link) {
  free(link->image);
  free(link);
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
  *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0;
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return CUDA_SUCCESS;
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config) { return CUDA_SUCCESS; }

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
  *blocks = 1;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSize(int *blocks, int *threads, CUfunction function,
                                          CUoccupancyB2DSize shared_bytes_of, size_t shared_bytes,
                                          int thread_limit) {
  cuDeviceGetAttribute(blocks, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0);
  return cuDeviceGetAttribute(threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra) {
  if (!function) return CUDA_ERROR_INVALID_HANDLE;
  run_kernel("driver", (const char *)function, arguments);
  return CUDA_SUCCESS;
}
