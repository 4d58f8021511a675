/* Links no HDF5. Loads each argument, globally after a "+". Then it has each plugin read data.h5,
   and prints how many chunks that plugin's HDF5 read. */

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

int main(int count, char **words) {
    void *loaded[count];
    for (int nth = 1; nth < count; nth++) {
        int is_global = words[nth][0] == '+';
        loaded[nth] = dlopen(words[nth] + is_global, RTLD_NOW | (is_global ? RTLD_GLOBAL : RTLD_LOCAL));
        if (!loaded[nth]) return 2;
    }
    for (int nth = 1; nth < count; nth++) {
        int64_t (*open_file)(void) = dlsym(loaded[nth], "open_file");
        int64_t (*open_dataset)(int64_t) = dlsym(loaded[nth], "open_dataset");
        int (*read_all)(int64_t, int *) = dlsym(loaded[nth], "read_all");
        int (*chunks_read)(void) = dlsym(loaded[nth], "count");
        int values[64];
        if (!open_file) continue;
        if (read_all(open_dataset(open_file()), values) < 0) return 1;
        printf("%d\n", chunks_read());
    }
}
