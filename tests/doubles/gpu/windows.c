// The driver's part that is particular to Windows, which has no LD_PRELOAD.
//
// A JVM loads nvcuda.dll as an agent, before TensorFlow. From then on, each DLL that is loaded has
// its import of GetProcAddress pointed at ours, which does what intercept.c and linux.c do.
#include "stand_in.h"

#include <windows.h>

static HMODULE driver_library, cudnn_library;

static FARPROC WINAPI real_or_stand_in(HMODULE library, const char *name) {
  FARPROC real = GetProcAddress(library, name);
  // A small number in the place of the name is an ordinal.
  if (!real || IS_INTRESOURCE(name)) return real;
  char file[MAX_PATH], our_name[256];
  GetModuleFileNameA(library, file, sizeof file);
  // cuDNN hands each call on to one of its parts, such as cudnn_ops_infer64_8, under the same name.
  if (strstr(file, "\\cudnn_")) return real;
  if (strstr(file, "\\cudnn64_")) cudnn_library = library;

  snprintf(our_name, sizeof our_name, "stand_in_%s", name);
  FARPROC ours = GetProcAddress(driver_library, our_name);
  if (!ours) return real;
  record("library\t%s", file);
  return ours;
}

void *real_function(const char *name) { return GetProcAddress(cudnn_library, name); }

static void redirect_import(char *base) {
  IMAGE_NT_HEADERS *headers = (void *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew);
  IMAGE_DATA_DIRECTORY table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT];
  void **imports = (void **)(base + table.VirtualAddress);
  void *real = GetProcAddress(GetModuleHandleA("kernel32"), "GetProcAddress");
  for (size_t i = 0; i < table.Size / sizeof *imports; i++) {
    if (imports[i] != real) continue;
    DWORD protection;
    VirtualProtect(&imports[i], sizeof *imports, PAGE_READWRITE, &protection);
    imports[i] = real_or_stand_in;
    VirtualProtect(&imports[i], sizeof *imports, protection, &protection);
  }
}

// LDR_DLL_LOADED_NOTIFICATION_DATA
struct notification {
  ULONG flags;
  void *path, *name, *base;
};

static void CALLBACK on_library_event(ULONG event, const struct notification *library, void *data) {
  enum { LOADED = 1 };
  if (event == LOADED) redirect_import(library->base);
}

int Agent_OnLoad(void *jvm, char *options, void *reserved) {
  driver_library = GetModuleHandleA("nvcuda.dll");
  void *cookie;
  LONG(NTAPI * subscribe)(ULONG, void *, void *, void **) =
      (void *)GetProcAddress(GetModuleHandleA("ntdll"), "LdrRegisterDllNotification");
  return subscribe(0, on_library_event, NULL, &cookie);
}

void run_judge(char *image_file, char *verdict_file) {
  char command[10000];
  snprintf(command, sizeof command, "%s \"%s\" \"%s\"", setting("STAND_IN_GPU_JUDGE"), image_file,
           verdict_file);
  STARTUPINFOA startup = {.cb = sizeof startup};
  PROCESS_INFORMATION judge;
  if (!CreateProcessA(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &judge)) return;
  WaitForSingleObject(judge.hProcess, INFINITE);
  CloseHandle(judge.hProcess);
  CloseHandle(judge.hThread);
}
