// Calls operators with every kind of parameter, and prints the bytes of their results: one line for each call.
// test_every_kind.py makes the same calls by the other routes.
#include <stdio.h>
#include <stdlib.h>

#include "aclnn_blend_forward.h"
#include "aclnn_cut.h"
#include "aclnn_foreach_lerp.h"
#include "aclnn_foreach_scale.h"
#include "aclnn_widen.h"

static aclrtStream stream;

static void Check(int status)
{
    if (status != 0) {
        fprintf(stderr, "%d: %s\n", status, aclGetRecentErrMsg());
        exit(1);
    }
}

#define CALL(function, ...)                                                  \
    do {                                                                     \
        uint64_t size;                                                       \
        aclOpExecutor* executor;                                             \
        void* workspace;                                                     \
        Check(function##GetWorkspaceSize(__VA_ARGS__, &size, &executor));    \
        Check(aclrtMalloc(&workspace, size + 1, ACL_MEM_MALLOC_HUGE_FIRST)); \
        Check(function(workspace, size, executor, stream));                  \
        Check(aclrtSynchronizeStream(stream));                               \
    } while (0)

// Floats or ints that depend on their place in memory, in rows or, if `turned`, in columns.
static aclTensor* Matrix(int64_t rows, int64_t columns, aclDataType dtype, bool turned)
{
    const int64_t shape[] = {rows, columns}, strides[] = {turned ? 1 : columns, turned ? rows : 1};
    const int64_t count = rows * columns;
    char* data;
    Check(aclrtMalloc((void**)&data, 4 * count + 1, ACL_MEM_MALLOC_HUGE_FIRST));
    for (int64_t i = 0; i < count; ++i) {
        const int32_t whole = (int32_t)((i * 5 + rows) % 23) - 11;
        const float real = (float)whole / 7.0f;
        const void* item = dtype == ACL_INT32 ? (const void*)&whole : &real;
        Check(aclrtMemcpy(data + 4 * i, 4, item, 4, ACL_MEMCPY_HOST_TO_DEVICE));
    }
    return aclCreateTensor(shape, 2, dtype, strides, 0, ACL_FORMAT_ND, &count, 1, data);
}

static aclTensor* Floats(int64_t rows, int64_t columns) { return Matrix(rows, columns, ACL_FLOAT, false); }
static aclTensor* Turned(int64_t rows, int64_t columns) { return Matrix(rows, columns, ACL_FLOAT, true); }

// Prints its elements in C order.
static void Print(const aclTensor* tensor, int64_t rows, int64_t columns, bool turned)
{
    char* data;
    Check(aclGetRawTensorAddr(tensor, (void**)&data));
    for (int64_t i = 0; i < rows * columns; ++i) {
        unsigned char bytes[4];
        const int64_t place = turned ? i % columns * rows + i / columns : i;
        Check(aclrtMemcpy(bytes, 4, data + 4 * place, 4, ACL_MEMCPY_DEVICE_TO_HOST));
        printf("%02x%02x%02x%02x", bytes[0], bytes[1], bytes[2], bytes[3]);
    }
}

static void Blend(void)
{
    double fill = 0.1;
    const int64_t borders[] = {1, 2}, order[] = {0, 1};
    const float gains[] = {0.3f, 1.1f}, scale = -0.7f;
    const bool flips[] = {false, true};
    aclScalar* scalar = aclCreateScalar(&fill, ACL_DOUBLE);
    aclIntArray* edges = aclCreateIntArray(borders, 2);

    aclTensor* y = Floats(37, 6);
    CALL(aclnnBlendForward, Floats(6, 40), NULL, scalar, edges, NULL, NULL, NULL, NULL, NULL, y);
    printf("defaults ");
    Print(y, 37, 6, false);

    y = Floats(3, 40);
    CALL(aclnnBlendForward, Floats(6, 40), Floats(1, 40), scalar, edges, "keep", aclCreateIntArray(order, 2),
         aclCreateFloatArray(gains, 2), aclCreateBoolArray(flips, 2), aclCreateFloatArray(&scale, 1), y);
    printf("\nall_given ");
    Print(y, 3, 40, false);
    Check(aclDestroyScalar(scalar));
    Check(aclDestroyIntArray(edges));
}

static void Lists(void)
{
    const float weights[] = {0.1f, 0.5f, 0.9f};
    const aclTensor* xs[] = {Floats(3, 500), Floats(0, 4), Turned(5, 7)};
    const aclTensor* ends[] = {Turned(3, 500), Floats(0, 4), Floats(5, 7)};
    const aclTensor* ys[] = {Floats(3, 500), Floats(0, 4), Turned(5, 7)};
    aclTensorList* inputs = aclCreateTensorList(xs, 3);
    CALL(aclnnForeachLerp, inputs, aclCreateTensorList(ends, 3), aclCreateFloatArray(weights, 3),
         aclCreateTensorList(ys, 3));
    printf("\nlists ");
    Print(ys[0], 3, 500, false);
    Print(ys[2], 5, 7, true);

    float by = 1.7f;
    CALL(aclnnForeachScale, inputs, aclCreateScalar(&by, ACL_FLOAT));
    printf("\nupdated_list ");
    Print(xs[0], 3, 500, false);
    Print(xs[2], 5, 7, true);
    Check(aclDestroyTensorList(inputs));

    const int64_t sizes[] = {4, 0, 9};
    const aclTensor* pieces[] = {Floats(6, 4), Floats(6, 0), Floats(6, 9)};
    CALL(aclnnCut, Floats(6, 40), aclCreateIntArray(sizes, 3), 1, aclCreateTensorList(pieces, 3));
    printf("\nlength_from_attribute ");
    Print(pieces[0], 6, 4, false);
    Print(pieces[2], 6, 9, false);
}

int main(void)
{
    Check(aclInit(NULL));
    Check(aclrtSetDevice(0));
    Check(aclrtCreateStream(&stream));
    Blend();
    Lists();
    aclTensor* y = Floats(6, 40);
    CALL(aclnnWiden, Floats(6, 40), Matrix(6, 40, ACL_INT32, false), y);
    printf("\nrow_of_dtypes ");
    Print(y, 6, 40, false);
}
