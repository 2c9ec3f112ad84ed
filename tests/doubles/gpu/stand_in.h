// What the parts of the stand-in driver share. __init__.py explains how they fit together.
#pragma once
#define _GNU_SOURCE

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Names our version of a function of libcudart, cuBLAS or cuDNN, which intercept.c hands out.
#define STAND_IN(name) stand_in_##name

// A call that succeeds and leaves no trace. It may be given any arguments.
#define ACCEPTED(name) \
  int STAND_IN(name)() { return 0; }

// A call whose arithmetic is left out. The record shows that it was made.
#define RECORDED(name)           \
  int STAND_IN(name)() {         \
    record("call\t%s", #name);   \
    return 0;                    \
  }

// The card and the driver, as StandInGpu puts them into the environment.
static inline const char *setting(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}
static inline const char *card_name(void) { return setting("STAND_IN_GPU_NAME"); }
// 86 for capability 8.6.
static inline int card_capability(void) { return atoi(setting("STAND_IN_GPU_CAPABILITY")); }
static inline size_t card_bytes(void) { return (size_t)atoi(setting("STAND_IN_GPU_MIB")) << 20; }
// 12060 for a driver that serves CUDA 12.6.
static inline int driver_cuda(void) { return atoi(setting("STAND_IN_GPU_CUDA")); }

#define PCI_BUS_ID "0000:01:00.0"

// driver.c: adds one line to the record.
void record(const char *format, ...) __attribute__((format(printf, 1, 2)));
// driver.c: a new handle, for an object that has no state here.
void *new_handle(void);

// modules.c: whether the driver would load this fatbin, cubin or PTX on the card.
CUresult judge_image(const void *image);

// kernels.c: records a launch, and computes the few kernels that it knows.
void run_kernel(const char *api, const char *name, void **arguments);

// linux.c, windows.c: runs judge.py to its end.
void run_judge(char *image_file, char *verdict_file);
// linux.c, windows.c: NVIDIA's own function, in the cuDNN that the program has opened.
void *real_function(const char *name);
#define REAL(name) ((__typeof__(&name))real_function(#name))
