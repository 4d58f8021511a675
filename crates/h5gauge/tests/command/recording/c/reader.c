/* Does what its argument names, and prints the number of chunks that HDF5 read. */

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "array.h"

static hid_t open_file(unsigned flags, size_t cached_chunks) {
    return checked(H5Fopen("data.h5", flags, room_for(cached_chunks)));
}

static void add_row(hid_t data) {
    int values[SIDE] = {0};
    hsize_t shape[2];
    H5Sget_simple_extent_dims(H5Dget_space(data), shape, NULL);
    shape[0]++;
    checked(H5Dset_extent(data, shape));
    checked(H5Dwrite(data, H5T_NATIVE_INT, H5S_BLOCK, select_row(data, shape[0] - 1), H5P_DEFAULT, values));
}

static void create(void) {
    hsize_t shape[] = {0, SIDE}, most[] = {H5S_UNLIMITED, SIDE}, chunk[] = {4, 4};
    hid_t file = H5Fcreate("data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, room_for(4));
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 2, chunk);
    H5Pset_filter(creation, COUNTING_FILTER, 0, 0, NULL);
    hid_t space = H5Screate_simple(2, shape, most);
    hid_t data = H5Dcreate2(file, "data", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    for (int row = 0; row < SIDE; row++) add_row(data);
}

static void append(void) { add_row(open_data(open_file(H5F_ACC_RDWR | H5F_ACC_SWMR_WRITE, 4))); }

static void rows(void) { read_rows(open_data(open_file(H5F_ACC_RDONLY, 1)), 0, SIDE); }

static void forking(void) {
    hid_t data = open_data(open_file(H5F_ACC_RDONLY, 4));
    read_rows(data, 0, 1);
    if (fork() == 0) {
        read_rows(data, 0, SIDE);
        return;
    }
    wait(NULL);
    exit(0);
}

/* Opens two files by one name, and their datasets only when that name means a third. */
static void wandering(void) {
    checked(chdir("one"));
    hid_t one = open_file(H5F_ACC_RDONLY, 1);
    checked(chdir("../two"));
    hid_t two = open_file(H5F_ACC_RDONLY, 1);
    checked(chdir(".."));
    read_rows(open_data(one), 0, 1);
    read_rows(open_data(two), 0, 2);
}

/* Moves a box, a stride, a union and some points over each chunk in turn. */
static void offsets(void) {
    hid_t data = open_data(open_file(H5F_ACC_RDONLY, 1)), spaces[4];
    hsize_t corner[] = {4, 4}, inner[] = {6, 5}, two[] = {2, 2}, points[] = {7, 5, 4, 6};
    for (int kind = 0; kind < 4; kind++) spaces[kind] = H5Dget_space(data);
    H5Sselect_hyperslab(spaces[0], H5S_SELECT_SET, corner, NULL, two, NULL);
    H5Sselect_hyperslab(spaces[1], H5S_SELECT_SET, corner, two, two, NULL);
    H5Sselect_hyperslab(spaces[2], H5S_SELECT_SET, corner, NULL, two, NULL);
    H5Sselect_hyperslab(spaces[2], H5S_SELECT_OR, inner, NULL, two, NULL);
    H5Sselect_elements(spaces[3], H5S_SELECT_SET, 2, points);
    for (int step = 0; step < 16; step++) {
        hssize_t offset[] = {step & 2 ? -4 : 0, step & 1 ? -4 : 0};
        checked(H5Soffset_simple(spaces[step / 4], offset));
        read_selection(data, spaces[step / 4]);
    }
}

/* Reads each of six rows twice, as another process appends it. */
static void following(void) {
    hid_t data = open_data(open_file(H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, 4));
    for (int row = SIDE; row < SIDE + 6; row++) {
        if (system("env -u LD_PRELOAD ./reader append >/dev/null") != 0) exit(1);
        checked(row % 2 ? H5Drefresh(data) : H5Orefresh(data));
        read_rows(data, row, row + 1);
        read_rows(data, row, row + 1);
    }
}

static void refreshing_writable(void) {
    hid_t data = open_data(open_file(H5F_ACC_RDWR, 4));
    for (int row = 0; row < SIDE; row++) {
        checked(H5Drefresh(data));
        read_rows(data, row, row + 1);
    }
}

static void growing(void) {
    hid_t data = open_data(open_file(H5F_ACC_RDWR, 4));
    for (int row = SIDE; row < SIDE + 3; row++) {
        add_row(data);
        read_rows(data, row, row + 1);
    }
}

/* Reads data.h5's rows through an external link that only its own access list can follow. */
static void linking(void) {
    hid_t file = H5Fcreate("link.h5", H5F_ACC_TRUNC, H5P_DEFAULT, room_for(1));
    checked(H5Lcreate_external("data.h5", "data", file, "data", H5P_DEFAULT, H5P_DEFAULT));
    hid_t access = H5Pcreate(H5P_LINK_ACCESS);
    H5Pset_elink_prefix(access, "elsewhere");
    read_rows(checked(H5Oopen(file, "data", access)), 0, SIDE);
}

/* In one call, reads the last row of a dataset that has nothing stored, and the first of /data. */
static void several(void) {
    hid_t file = open_file(H5F_ACC_RDWR, 4), data = open_data(file);
    hsize_t shape[] = {SIDE, SIDE};
    hid_t square = H5Screate_simple(2, shape, NULL);
    hid_t blank = H5Dcreate2(file, "blank", H5T_NATIVE_INT, square, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    int first[SIDE], last[SIDE];
    hid_t sets[] = {blank, data}, types[] = {H5T_NATIVE_INT, H5T_NATIVE_INT};
    hid_t row = H5Screate_simple(1, shape, NULL);
    hid_t memory[] = {row, row}, rows[] = {select_row(blank, SIDE - 1), select_row(data, 0)};
    void *buffers[] = {last, first};
    checked(H5Dread_multi(2, sets, types, memory, rows, H5P_DEFAULT, buffers));
}

/* Fetches one chunk three times as it is stored, and then reads a row. */
static void stored(void) {
    hid_t data = open_data(open_file(H5F_ACC_RDONLY, 4));
    hsize_t origin[] = {4, 0};
    char chunk[CHUNK_BYTES];
    for (int turn = 0; turn < 3; turn++) {
        uint32_t skipped;
        size_t bytes = sizeof chunk;
        checked(H5Dread_chunk2(data, H5P_DEFAULT, origin, &skipped, chunk, &bytes));
    }
    read_rows(data, 0, 1);
}

static void idling(void) {
    read_rows(open_data(open_file(H5F_ACC_RDONLY, 4)), 0, 1);
    usleep(300000);
}

int main(int count, char **words) {
    register_filter();
#define DO_IF_NAMED(task) if (strcmp(words[1], #task) == 0) task()
    DO_IF_NAMED(create);
    DO_IF_NAMED(append);
    DO_IF_NAMED(rows);
    DO_IF_NAMED(forking);
    DO_IF_NAMED(wandering);
    DO_IF_NAMED(offsets);
    DO_IF_NAMED(following);
    DO_IF_NAMED(refreshing_writable);
    DO_IF_NAMED(growing);
    DO_IF_NAMED(linking);
    DO_IF_NAMED(several);
    DO_IF_NAMED(stored);
    DO_IF_NAMED(idling);
    printf("%d\n", chunks_read);
}
