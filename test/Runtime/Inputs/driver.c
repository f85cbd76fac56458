// A stand-in for libcuda.so.1, of the version and chip that the environment
// names. It prints what it is given to load, and takes notes of what is queued.
// It runs no kernel. Its memory and its clock are the host's.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

char driverNotes[4096];

static void note(const char *what, uintptr_t stream) {
  size_t used = strlen(driverNotes);
  snprintf(driverNotes + used, sizeof(driverNotes) - used, "%s %lu\n", what,
           (unsigned long)stream);
}

static long readSetting(const char *name) {
  const char *text = getenv(name);
  return text ? strtol(text, NULL, 10) : 0;
}

int cuDriverGetVersion(int *version) {
  *version = readSetting("DRIVER_VERSION");
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  enum { kMajor = 75 };
  long chip = readSetting("DRIVER_CHIP");
  *value = attribute == kMajor ? chip / 10 : chip % 10;
  return 0;
}

int cuGetErrorName(int error, const char **name) { return 1; }

int cuModuleLoadDataEx(void **module, const char *image) {
  enum { kInvalidImage = 200, kInvalidPtx = 218 };
  *module = (void *)module;
  if (image[0] == 0x7f) {
    puts("cubin");
    return readSetting("DRIVER_VERSION") < 13000 ? kInvalidImage : 0;
  }
  const char *version = strstr(image, ".version ") + strlen(".version ");
  const char *target = strstr(image, ".target ") + strlen(".target ");
  printf("PTX %.3s %.*s\n", version, (int)strcspn(target, "\n"), target);
  return strstr(image, "unknown.instruction") ? kInvalidPtx : 0;
}

int cuModuleGetFunction(void **function) {
  *function = (void *)function;
  return 0;
}

int cuPointerGetAttribute(int *device) {
  *device = 0;
  return 0;
}

int cuPointerGetAttributes(unsigned count, int *names, int **values,
                           long address) {
  int isPinned = address >= readSetting("DRIVER_PINNED_START") &&
                 address < readSetting("DRIVER_PINNED_END");
  *values[0] = isPinned;
  *values[1] = 0;
  return 0;
}

int cuStreamIsCapturing(long stream, int *status) {
  *status = stream == readSetting("DRIVER_CAPTURING");
  return 0;
}

struct Launch {
  unsigned sizes[7];
  uintptr_t stream;
  const int *firstAttribute;
  unsigned numAttributes;
};

int cuLaunchKernelEx(const struct Launch *launch) {
  enum { kEarlyStart = 6 };
  if (launch->numAttributes && *launch->firstAttribute == kEarlyStart &&
      readSetting("DRIVER_SHOWS_STARTS"))
    puts("starts early");
  note("launch", launch->stream);
  return 0;
}

int cuStreamWaitEvent(uintptr_t stream) {
  note("wait", stream);
  return 0;
}

int cuStreamSynchronize(uintptr_t stream) {
  note("synchronize", stream);
  return 0;
}

int cuEventCreate(double **event) {
  *event = malloc(sizeof(double));
  return 0;
}

int cuEventRecord(double *event, uintptr_t stream) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  *event = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
  note("record", stream);
  return 0;
}

int cuEventElapsedTime(float *time, const double *start, const double *end) {
  *time = (float)(*end - *start);
  return 0;
}

int cuMemcpyAsync(void *target, const void *source, size_t size) {
  memcpy(target, source, size);
  return 0;
}

// NOLINTBEGIN(readability-identifier-naming): the driver has these names.
int cuEventDestroy_v2(double *event) {
  free(event);
  return 0;
}

int cuMemAlloc_v2(void **address, size_t size) {
  enum { kOutOfMemory = 2 };
  *address = calloc(size, 1);
  return *address ? 0 : kOutOfMemory;
}

int cuMemFree_v2(void *address) {
  free(address);
  return 0;
}
// NOLINTEND(readability-identifier-naming)

int succeed(void) { return 0; }
