// Throws from a filter, through H5Dread.

#include <unistd.h>

#include "array.h"

int main() {
    register_filter();
    hid_t data = open_data(H5Fopen("data.h5", H5F_ACC_RDONLY, H5P_DEFAULT));
    on_chunk_read = [] { throw 7; };
    try {
        read_rows(data, 0, 1);
    } catch (int thrown) {
        _exit(thrown);  // HDF5 is in no state to shut down.
    }
}
