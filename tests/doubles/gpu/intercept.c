// Preloaded into every program, where it replaces dlsym.
//
// TensorFlow opens NVIDIA's real libraries by its own search, and then asks them for each function
// by name. Only then does it get a stand-in, and only for a function that the real library has.
// Preloading whole stand-in libraries would hide a file that is missing from a result.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

typedef void *(*Lookup)(void *library, const char *name);
typedef void *(*Choice)(void *library, const char *name, void *real, Lookup lookup);

static Lookup system_dlsym;

__attribute__((noinline)) static void *real_or_stand_in(void *library, const char *name) {
  static Choice choose;
  if (!choose) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (driver) choose = system_dlsym(driver, "choose_function");
  }
  void *real = system_dlsym(library, name);
  if (!real || !choose) return real;
  void *chosen = choose(library, name, real, system_dlsym);
  dlerror();  // A lookup of ours that failed is not the caller's error.
  return chosen;
}

void *dlsym(void *library, const char *name) {
  if (!system_dlsym) system_dlsym = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  int is_cuda = strncmp(name, "cu", 2) == 0 || strncmp(name, "__cuda", 6) == 0;
  if (is_cuda && library != RTLD_DEFAULT && library != RTLD_NEXT) {
    return real_or_stand_in(library, name);
  }
  // This must compile to a jump: for RTLD_NEXT, glibc looks at the return address.
  return system_dlsym(library, name);
}
