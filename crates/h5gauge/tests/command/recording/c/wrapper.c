/* Another tool that wraps H5Dread, as profilers do. It prints a dot for each call. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

typedef int Read(int64_t, int64_t, int64_t, int64_t, int64_t, void *);

int H5Dread(int64_t data, int64_t type, int64_t memory, int64_t file, int64_t transfer, void *values) {
    putchar('.');
    return ((Read *)dlsym(RTLD_NEXT, "H5Dread"))(data, type, memory, file, transfer, values);
}
