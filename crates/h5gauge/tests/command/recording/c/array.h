/* /data is 8x8 ints in chunks of 4x4, behind a filter that counts the chunks that HDF5 handles. */

#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 8, CHUNK_BYTES = 64, COUNTING_FILTER = 300 };

static int chunks_read, chunks_written;
static void (*on_chunk_read)(void);

static inline hid_t checked(hid_t result) {
    if (result < 0) exit(1);
    return result;
}

static inline size_t count_chunk(unsigned flags, size_t n, const unsigned *values, size_t bytes,
                                 size_t *capacity, void **buffer) {
    if (flags & H5Z_FLAG_REVERSE) {
        chunks_read++;
        if (on_chunk_read) on_chunk_read();
    } else {
        chunks_written++;
    }
    return bytes;
}

static inline void register_filter(void) {
    H5Z_class2_t filter = {H5Z_CLASS_T_VERS, COUNTING_FILTER, 1, 1, "count", NULL, NULL, count_chunk};
    checked(H5Zregister(&filter));
}

/* File access with a cache of so many chunks. */
static inline hid_t room_for(size_t chunks) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_cache(access, 0, 521, chunks * CHUNK_BYTES, 0.75);
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    H5Pset_file_locking(access, 0, 1);
    return access;
}

static inline hid_t open_data(hid_t file) { return checked(H5Dopen2(file, "data", H5P_DEFAULT)); }

static inline hid_t select_row(hid_t data, hsize_t row) {
    hsize_t start[] = {row, 0}, count[] = {1, SIDE};
    hid_t space = checked(H5Dget_space(data));
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
    return space;
}

static inline void read_selection(hid_t data, hid_t space) {
    int values[SIDE * SIDE];
    checked(H5Dread(data, H5T_NATIVE_INT, H5S_BLOCK, space, H5P_DEFAULT, values));
}

static inline void read_rows(hid_t data, hsize_t first, hsize_t end) {
    for (hsize_t row = first; row < end; row++) read_selection(data, select_row(data, row));
}
