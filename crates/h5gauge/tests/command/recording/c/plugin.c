/* Brings an HDF5 of its own, as a Python extension does. With TAIL_CALLS, it jumps to HDF5's functions. */

#include "array.h"

#ifdef TAIL_CALLS
#define FORWARD(call) return call
#else
#define FORWARD(call) return checked(call)
#endif

hid_t open_file(void) {
    register_filter();
    FORWARD(H5Fopen("data.h5", H5F_ACC_RDONLY, H5P_DEFAULT));
}

hid_t open_dataset(hid_t file) { FORWARD(H5Dopen2(file, "data", H5P_DEFAULT)); }

herr_t read_all(hid_t data, int *values) {
    FORWARD(H5Dread(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

int count(void) { return chunks_read; }
