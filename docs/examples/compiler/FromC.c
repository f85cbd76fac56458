// Compiles a good and a bad kernel through the C API, on several threads at
// once.

#include "gmem-c/Compiler.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const char *const kSources[] = {
    "gpu.module @m { gpu.func @fill(%x: memref<?xf32>, %i: index, %v: f32) "
    "kernel {"
    "  gmem.store %v, %x[%i] : memref<?xf32>, f32  gpu.return } }",
    "gpu.module @m { gpu.func @bad(%v: i32) kernel {"
    "  %r = warp.reduce add %v {width = 7} : i32  gpu.return } }"};

static void *compile(void *source) {
  return gmemCompile(source, strlen(source), "k.mlir",
                     "chip=sm_90 format=cubin");
}

int main(void) {
  enum { kThreads = 8 };
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i)
    pthread_create(&threads[i], NULL, compile, (void *)kSources[i % 2]);
  for (int i = 0; i < kThreads; ++i) {
    void *result = NULL;
    pthread_join(threads[i], &result);
    if (gmemResultSucceeded(result))
      printf("%s(%s, ...) starts with %s, and takes %u registers\n",
             gmemKernelGetName(result, 0),
             gmemKernelGetArgumentType(result, 0, 0),
             gmemKernelGetParameterType(result, 0, 0),
             gmemKernelGetResources(result, 0).registers);
    else
      fputs(gmemResultGetDiagnostics(result), stdout);
    gmemResultDestroy(result);
  }
  return 0;
}
