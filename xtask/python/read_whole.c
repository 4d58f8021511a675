/* Reads all of a file with the C library alone, and exits with what came of it. */
#include <hdf5.h>
#include <stdlib.h>

enum { WHOLE, ERROR, WRONG, REFUSED };

/* The fixtures are small, and the process ends before anything need be freed. */
static int buffer[1 << 16];

static herr_t read_attribute(hid_t object, const char *name, const H5A_info_t *info, void *unused) {
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    return H5Aread(attribute, H5Aget_type(attribute), buffer);
}

static herr_t follow(hid_t file, const char *name, const H5L_info2_t *link, void *unused) {
    hid_t object = H5Oopen(file, name, H5P_DEFAULT);
    if (object < 0 || H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, read_attribute, NULL) < 0)
        exit(ERROR);
    if (H5Iget_type(object) != H5I_DATASET)
        return 0;
    hid_t type = H5Dget_type(object);
    buffer[0] = 1;
    if (H5Dread(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer) < 0)
        exit(ERROR);
    if (H5Tequal(type, H5T_STD_I32LE) > 0 && buffer[0] != 1)
        exit(WRONG);
    return 0;
}

int main(int count, char **arguments) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t file = H5Fopen(arguments[1], H5F_ACC_RDONLY, H5P_DEFAULT);
    if (file < 0)
        return REFUSED;
    return H5Lvisit2(file, H5_INDEX_NAME, H5_ITER_NATIVE, follow, NULL) < 0 ? ERROR : WHOLE;
}
