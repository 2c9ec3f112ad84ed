// The driver's part that is particular to Linux. For intercept.c, it chooses between a function of
// NVIDIA's real libraries and its stand-in.
#include "stand_in.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void *(*Lookup)(void *library, const char *name);

static Lookup system_dlsym;
static void *cudnn_library;

// The real libcudart refuses a driver of an older major version by itself, in its own words.
static bool refuses_driver(const char *file) {
  const char *soname = strstr(file, "/libcudart.so.");
  return soname && atoi(soname + strlen("/libcudart.so.")) > driver_cuda() / 1000;
}

void *choose_function(void *library, const char *name, void *real, Lookup lookup) {
  system_dlsym = lookup;
  Dl_info origin;
  if (!dladdr(real, &origin)) return real;
  const char *file = origin.dli_fname;
  // libcudnn hands each call on to one of its parts, such as libcudnn_graph, under the same name.
  if (strstr(file, "/libcudnn_") || refuses_driver(file)) return real;
  if (strstr(file, "/libcudnn.so")) cudnn_library = library;

  char our_name[256];
  snprintf(our_name, sizeof our_name, "stand_in_%s", name);
  void *ours = lookup(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), our_name);
  if (!ours) return real;
  record("library\t%s", file);
  return ours;
}

void *real_function(const char *name) { return system_dlsym(cudnn_library, name); }

void run_judge(char *image_file, char *verdict_file) {
  char *argv[] = {(char *)setting("STAND_IN_GPU_JUDGE"), image_file, verdict_file, NULL};
  pid_t judge;
  if (posix_spawn(&judge, argv[0], NULL, NULL, argv, environ) == 0) waitpid(judge, NULL, 0);
}
