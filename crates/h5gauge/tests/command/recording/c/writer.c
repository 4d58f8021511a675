/* Appends rows to a new dataset as its argument says, and prints the chunks that HDF5 wrote and read. */

#include <string.h>

#include "array.h"

enum { ROWS = 40 };

static const char *task;

static int is(const char *name) { return strcmp(task, name) == 0; }

int main(int count, char **words) {
    task = words[1];
    register_filter();
    hsize_t shape[] = {0, SIDE}, most[] = {H5S_UNLIMITED, SIDE}, chunk[] = {4, 4};
    hid_t access = room_for(is("cramped") || is("revising") ? 1 : 4);
    hid_t file = checked(H5Fcreate("log.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access));
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE), space = H5Screate_simple(2, shape, most);
    H5Pset_chunk(creation, 2, chunk);
    H5Pset_filter(creation, COUNTING_FILTER, 0, 0, NULL);
    hid_t data = checked(H5Dcreate2(file, "log", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));

    int values[SIDE] = {0};
    for (hsize_t row = 0; row < ROWS; row++) {
        if (is("swmr") && row == 2) checked(H5Fstart_swmr_write(file));
        shape[0] = row + 1;
        checked(H5Dset_extent(data, shape));
        checked(H5Dwrite(data, H5T_NATIVE_INT, H5S_BLOCK, select_row(data, row), H5P_DEFAULT, values));
        if (is("flushing")) checked(row % 2 ? H5Fflush(file, H5F_SCOPE_LOCAL) : H5Dflush(data));
        if (is("asking")) H5Dget_storage_size(data);
        if (is("revising")) read_rows(data, row / 2, row / 2 + 1);
        if (is("reopening")) {
            checked(H5Dclose(data));
            checked(H5Fclose(file));
            file = checked(H5Fopen("log.h5", H5F_ACC_RDWR, access));
            data = checked(H5Dopen2(file, "log", H5P_DEFAULT));
        }
    }
    shape[0] = ROWS - 5;
    if (is("revising")) checked(H5Dset_extent(data, shape));
    checked(H5Dclose(data));
    printf("%d %d\n", chunks_written, chunks_read);
}
