// The calls of libcudart that need a device. The real library would ask the driver for private
// tables, which NVIDIA does not document. The error codes used here mean the same in both APIs.
#include "stand_in.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stddef.h>

static _Thread_local int last_error;

static int remember(int status) {
  if (status != cudaSuccess) last_error = status;
  return status;
}

int STAND_IN(cudaPeekAtLastError)(void) { return last_error; }

int STAND_IN(cudaGetLastError)(void) {
  int status = last_error;
  last_error = cudaSuccess;
  return status;
}

// Kernels. When a library is loaded, code that the compiler wrote registers each of its fatbins,
// and each kernel under the address of a host function. A fatbin is judged at its first use.

struct fatbin {
  const void *image;
  bool judged;
  int status;
};

struct kernel {
  const void *host_function;
  const char *name;
  struct fatbin *fatbin;
  struct kernel *next;
};

static struct kernel *kernels;
static pthread_mutex_t kernels_lock = PTHREAD_MUTEX_INITIALIZER;

struct fatbin *STAND_IN(__cudaRegisterFatBinary)(const void *image) {
  struct fatbin *fatbin = calloc(1, sizeof *fatbin);
  fatbin->image = image;
  return fatbin;
}

void STAND_IN(__cudaRegisterFunction)(struct fatbin *fatbin, const void *host_function,
                                      char *device_function, const char *name) {
  struct kernel *kernel = malloc(sizeof *kernel);
  pthread_mutex_lock(&kernels_lock);
  *kernel = (struct kernel){host_function, name, fatbin, kernels};
  kernels = kernel;
  pthread_mutex_unlock(&kernels_lock);
}

ACCEPTED(__cudaRegisterVar)
ACCEPTED(__cudaRegisterFatBinaryEnd)
ACCEPTED(__cudaUnregisterFatBinary)

// Loads the kernel behind a host function, and gives its name.
static int load_kernel(const void *host_function, const char **name) {
  int status = cudaErrorInvalidDeviceFunction;
  pthread_mutex_lock(&kernels_lock);
  struct kernel *kernel = kernels;
  while (kernel && kernel->host_function != host_function) kernel = kernel->next;
  if (kernel) {
    struct fatbin *fatbin = kernel->fatbin;
    if (!fatbin->judged) fatbin->status = judge_image(fatbin->image);
    fatbin->judged = true;
    status = fatbin->status;
    *name = kernel->name;
  }
  pthread_mutex_unlock(&kernels_lock);
  return remember(status);
}

// What stands between <<< and >>>.
static _Thread_local struct configuration {
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
} pushed;

int STAND_IN(__cudaPushCallConfiguration)(dim3 grid, dim3 block, size_t shared_bytes,
                                          cudaStream_t stream) {
  pushed = (struct configuration){grid, block, shared_bytes, stream};
  return cudaSuccess;
}

int STAND_IN(__cudaPopCallConfiguration)(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                         cudaStream_t *stream) {
  *grid = pushed.grid;
  *block = pushed.block;
  *shared_bytes = pushed.shared_bytes;
  *stream = pushed.stream;
  return cudaSuccess;
}

int STAND_IN(cudaLaunchKernel)(const void *host_function, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  const char *name;
  int status = load_kernel(host_function, &name);
  if (status == cudaSuccess) run_kernel("runtime", name, arguments);
  return status;
}

// As in modules.c, a function of the driver is its name.
int STAND_IN(cudaGetFuncBySymbol)(const char **function, const void *host_function) {
  return load_kernel(host_function, function);
}

int STAND_IN(cudaFuncGetAttributes)(struct cudaFuncAttributes *attributes,
                                    const void *host_function) {
  // The struct is shorter in CUDA 11, and starts the same.
  memset(attributes, 0, offsetof(struct cudaFuncAttributes, preferredShmemCarveout));
  attributes->maxThreadsPerBlock = 1024;
  attributes->numRegs = 32;
  attributes->ptxVersion = attributes->binaryVersion = card_capability();
  const char *name;
  return load_kernel(host_function, &name);
}

int STAND_IN(cudaOccupancyMaxActiveBlocksPerMultiprocessor)(int *blocks) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, NULL, 0, 0);
}

int STAND_IN(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(int *blocks) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, NULL, 0, 0);
}

ACCEPTED(cudaFuncSetAttribute)

// The device

int STAND_IN(cudaDriverGetVersion)(int *version) { return cuDriverGetVersion(version); }
int STAND_IN(cudaGetDeviceCount)(int *count) { return remember(cuDeviceGetCount(count)); }

int STAND_IN(cudaGetDevice)(int *device) {
  *device = 0;
  return remember(cuInit(0));
}

int STAND_IN(cudaSetDevice)(int device) {
  CUcontext context;
  cuDevicePrimaryCtxRetain(&context, device);
  return cuCtxSetCurrent(context);
}

int STAND_IN(cudaDeviceGetAttribute)(int *value, int attribute, int device) {
  return cuDeviceGetAttribute(value, attribute, device);
}

int STAND_IN(cudaDeviceGetStreamPriorityRange)(int *least, int *greatest) {
  return cuCtxGetStreamPriorityRange(least, greatest);
}

static int attribute(CUdevice_attribute name) {
  int value;
  cuDeviceGetAttribute(&value, name, 0);
  return value;
}
#define ATTRIBUTE(name) attribute(CU_DEVICE_ATTRIBUTE_##name)

int STAND_IN(cudaGetDeviceProperties_v2)(struct cudaDeviceProp *card, int device) {
  // The struct ends here in CUDA 11.
  memset(card, 0, offsetof(struct cudaDeviceProp, hostRegisterSupported));
  cuDeviceGetName(card->name, sizeof card->name, device);
  card->major = ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR);
  card->minor = ATTRIBUTE(COMPUTE_CAPABILITY_MINOR);
  card->totalGlobalMem = card_bytes();
  card->warpSize = ATTRIBUTE(WARP_SIZE);
  card->maxThreadsPerBlock = ATTRIBUTE(MAX_THREADS_PER_BLOCK);
  for (int axis = 0; axis < 3; axis++) {
    card->maxThreadsDim[axis] = attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
    card->maxGridSize[axis] = attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
  }
  card->multiProcessorCount = ATTRIBUTE(MULTIPROCESSOR_COUNT);
  card->maxThreadsPerMultiProcessor = ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR);
  card->regsPerBlock = ATTRIBUTE(MAX_REGISTERS_PER_BLOCK);
  card->regsPerMultiprocessor = ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR);
  card->sharedMemPerBlock = ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK);
  card->sharedMemPerMultiprocessor = ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  card->l2CacheSize = ATTRIBUTE(L2_CACHE_SIZE);
  card->clockRate = ATTRIBUTE(CLOCK_RATE);
  card->memoryClockRate = ATTRIBUTE(MEMORY_CLOCK_RATE);
  card->memoryBusWidth = ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH);
  card->pciBusID = ATTRIBUTE(PCI_BUS_ID);
  return remember(cuInit(0));
}

// Its name in CUDA 11.
int STAND_IN(cudaGetDeviceProperties)(struct cudaDeviceProp *card, int device) {
  return STAND_IN(cudaGetDeviceProperties_v2)(card, device);
}

int STAND_IN(cudaStreamIsCapturing)(CUstream stream, CUstreamCaptureStatus *status) {
  return cuStreamIsCapturing(stream, status);
}

ACCEPTED(cudaDeviceSynchronize)
ACCEPTED(cudaStreamSynchronize)

// Memory

int STAND_IN(cudaMalloc)(CUdeviceptr *start, size_t bytes) {
  return remember(cuMemAlloc(start, bytes));
}

int STAND_IN(cudaFree)(CUdeviceptr start) { return cuMemFree(start); }

int STAND_IN(cudaMemcpy)(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return cuMemcpyDtoD(to, from, bytes);
}

int STAND_IN(cudaMemcpyAsync)(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return cuMemcpyDtoD(to, from, bytes);
}

int STAND_IN(cudaMemsetAsync)(CUdeviceptr start, int value, size_t bytes) {
  return cuMemsetD8(start, value, bytes);
}
