// The driver's calls for the device, its context, memory, streams and events.
//
// There is one card, and its memory is the process's own. All work is finished before a call
// returns, so streams and events have nothing to wait for. cuda.h adds the _v2 to the names.
#include "stand_in.h"

#include <stdarg.h>
#include <stdatomic.h>

void record(const char *format, ...) {
  // Opened for each line, so that a test can empty the record between two programs.
  FILE *file = fopen(setting("STAND_IN_GPU_RECORD"), "ab");
  if (!file) return;
  // With room for the whole line it goes out in one write, which other threads cannot split.
  char buffer[1 << 15];
  setvbuf(file, buffer, _IOFBF, sizeof buffer);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(file, format, arguments);
  va_end(arguments);
  fputc('\n', file);
  fclose(file);
}

void *new_handle(void) { return calloc(1, 16); }

// The device

static bool card_is_hidden(void) {
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  return visible && visible[0] != '0';
}

CUresult cuInit(unsigned flags) {
  return card_is_hidden() ? CUDA_ERROR_NO_DEVICE : atoi(setting("STAND_IN_GPU_INIT_ERROR"));
}

CUresult cuDriverGetVersion(int *version) {
  *version = driver_cuda();
  return CUDA_SUCCESS;
}

#define ERROR(code, text) {code, #code, text}
static const struct error {
  CUresult code;
  const char *name, *text;
} errors[] = {
    ERROR(CUDA_SUCCESS, "no error"),
    ERROR(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    ERROR(CUDA_ERROR_NO_DEVICE, "no CUDA-capable device is detected"),
    ERROR(CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal"),
    ERROR(CUDA_ERROR_INVALID_IMAGE, "device kernel image is invalid"),
    ERROR(CUDA_ERROR_NO_BINARY_FOR_GPU, "no kernel image is available for execution on the device"),
    ERROR(CUDA_ERROR_INVALID_PTX, "a PTX JIT compilation failed"),
    ERROR(CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
          "the provided PTX was compiled with an unsupported toolchain."),
    ERROR(CUDA_ERROR_INVALID_HANDLE, "invalid resource handle"),
    ERROR(CUDA_ERROR_NOT_SUPPORTED, "operation not supported"),
    ERROR(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH,
          "system has unsupported display driver / cuda driver combination"),
    ERROR(CUDA_ERROR_UNKNOWN, "unknown error"),
};

static const struct error *find_error(CUresult code) {
  const struct error *error = errors;
  while (error->code != code && error->code != CUDA_ERROR_UNKNOWN) error++;
  return error;
}

CUresult cuGetErrorName(CUresult code, const char **name) {
  *name = find_error(code)->name;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult code, const char **text) {
  *text = find_error(code)->text;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  CUresult status = cuInit(0);
  *count = status == CUDA_SUCCESS;
  return status;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  *device = 0;
  return ordinal == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  snprintf(name, size, "%s", card_name());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *id, int size, CUdevice device) {
  snprintf(id, size, PCI_BUS_ID);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  *bytes = card_bytes();
  return CUDA_SUCCESS;
}

// Every card has the sizes of a mid-range one. What is not listed is absent, unified addressing
// included: with it, TensorFlow would time its kernels with one that waits for the host.
static const int attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
    [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
    [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = 1024,
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = 1024,
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z] = 64,
    [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = INT32_MAX,
    [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = UINT16_MAX,
    [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = UINT16_MAX,
    [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 24,
    [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 1024,
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR] = 16,
    [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK] = 64 << 10,
    [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR] = 64 << 10,
    [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = 48 << 10,
    [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = 64 << 10,
    [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] = 64 << 10,
    [CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE] = 2 << 20,
    [CU_DEVICE_ATTRIBUTE_CLOCK_RATE] = 1500000,
    [CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE] = 7000000,
    [CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH] = 256,
    [CU_DEVICE_ATTRIBUTE_PCI_BUS_ID] = 1,
};

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) {
    *value = card_capability() / 10;
  } else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) {
    *value = card_capability() % 10;
  } else {
    *value = attribute < CU_DEVICE_ATTRIBUTE_MAX ? attributes[attribute] : 0;
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device) {
  cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
  *can = 0;
  return CUDA_SUCCESS;
}

// The context

static struct {
  int active;
  unsigned flags;
} primary_context;
static _Thread_local CUcontext current_context;

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active) {
  *flags = primary_context.flags;
  *active = primary_context.active;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  primary_context.flags = flags;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  primary_context.active = 1;
  *context = (CUcontext)&primary_context;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  *context = current_context;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  current_context = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest) {
  *least = 0;
  *greatest = -1;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) { return cuDeviceGet(device, 0); }
CUresult cuCtxSynchronize(void) { return CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return CUDA_SUCCESS; }

// Memory

enum { ALIGNMENT = 256 };
// Lies just before each block that is handed out.
struct block {
  void *allocation;
  size_t bytes;
};
static atomic_size_t bytes_in_use;

// calloc maps a large block lazily, so TensorFlow's pool costs only what is written to it.
static void *allocate(size_t bytes) {
  char *allocation = calloc(1, bytes + 2 * ALIGNMENT);
  if (!allocation) return NULL;
  struct block *start = (void *)(allocation + 2 * ALIGNMENT - (uintptr_t)allocation % ALIGNMENT);
  start[-1] = (struct block){allocation, bytes};
  return start;
}

static size_t release(void *start) {
  if (!start) return 0;
  struct block block = ((struct block *)start)[-1];
  free(block.allocation);
  return block.bytes;
}

CUresult cuMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
  *total_bytes = card_bytes();
  *free_bytes = card_bytes() - bytes_in_use;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *start, size_t bytes) {
  *start = bytes_in_use + bytes <= card_bytes() ? (CUdeviceptr)allocate(bytes) : 0;
  if (!*start) return CUDA_ERROR_OUT_OF_MEMORY;
  bytes_in_use += bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr start) {
  bytes_in_use -= release((void *)start);
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **start, size_t bytes, unsigned flags) {
  *start = allocate(bytes);
  return *start ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFreeHost(void *start) {
  release(start);
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr pointer) {
  if (attribute == CU_POINTER_ATTRIBUTE_CONTEXT) return cuDevicePrimaryCtxRetain(value, 0);
  if (attribute != CU_POINTER_ATTRIBUTE_MEMORY_TYPE) return CUDA_ERROR_NOT_SUPPORTED;
  *(CUmemorytype *)value = CU_MEMORYTYPE_DEVICE;
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  memmove((void *)to, (void *)from, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  return cuMemcpyDtoD(to, (CUdeviceptr)from, bytes);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  return cuMemcpyDtoD((CUdeviceptr)to, from, bytes);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return cuMemcpyDtoD(to, from, bytes);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  return cuMemcpyHtoD(to, from, bytes);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return cuMemcpyDtoH(to, from, bytes);
}

CUresult cuMemsetD8(CUdeviceptr start, unsigned char value, size_t count) {
  memset((void *)start, value, count);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD32(CUdeviceptr start, unsigned value, size_t count) {
  for (size_t i = 0; i < count; i++) ((unsigned *)start)[i] = value;
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr start, unsigned char value, size_t count, CUstream stream) {
  return cuMemsetD8(start, value, count);
}

CUresult cuMemsetD32Async(CUdeviceptr start, unsigned value, size_t count, CUstream stream) {
  return cuMemsetD32(start, value, count);
}

// Streams and events

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  *stream = new_handle();
  return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority) {
  return cuStreamCreate(stream, flags);
}

CUresult cuStreamDestroy(CUstream stream) {
  free(stream);
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback call, void *data, unsigned flags) {
  call(stream, CUDA_SUCCESS, data);
  return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn call, void *data) {
  call(data);
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  *event = new_handle();
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  free(event);
  return CUDA_SUCCESS;
}

// TensorFlow times each algorithm, and takes a time of zero for a failure.
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  *milliseconds = 1;
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream stream) { return CUDA_SUCCESS; }
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) { return CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent event, CUstream stream) { return CUDA_SUCCESS; }
CUresult cuEventQuery(CUevent event) { return CUDA_SUCCESS; }
CUresult cuEventSynchronize(CUevent event) { return CUDA_SUCCESS; }
