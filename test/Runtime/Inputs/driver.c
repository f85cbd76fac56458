// A stand-in for libcuda.so.1, of the version and chip that the environment
// names. It prints what it is given to load, and runs nothing.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int readSetting(const char *name) {
  const char *text = getenv(name);
  return text ? (int)strtol(text, NULL, 10) : 0;
}

int cuDriverGetVersion(int *version) {
  *version = readSetting("DRIVER_VERSION");
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  enum { kMajor = 75 };
  int chip = readSetting("DRIVER_CHIP");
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

int succeed(void) { return 0; }
