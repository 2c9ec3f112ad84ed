// What a program that links libcudart statically needs beside cudart.c. See static_runtime.py.
#include "stand_in.h"

const char *STAND_IN(cudaGetErrorString)(int code) {
  const char *text;
  cuGetErrorString(code, &text);
  return text;
}

ACCEPTED(__cudaInitModule)
