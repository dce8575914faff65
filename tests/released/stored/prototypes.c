// The C interfaces of the library. Compiling fails if a function is no longer declared, or has
// another type; linking fails if it is no longer defined.
#include <stdbool.h>
#include <stddef.h>

#include "aclnn_add.h"
#include "aclnn_addcdiv.h"
#include "aclnn_asin_grad.h"
#include "aclnn_cast.h"
#include "aclnn_clip_by_value.h"
#include "aclnn_complex.h"
#include "aclnn_conj.h"
#include "aclnn_div.h"
#include "aclnn_floor.h"
#include "aclnn_gelu.h"
#include "aclnn_greater.h"
#include "aclnn_imag.h"
#include "aclnn_is_close.h"
#include "aclnn_lerp.h"
#include "aclnn_mul.h"
#include "aclnn_nan_to_num.h"
#include "aclnn_real.h"
#include "aclnn_reduce_max.h"
#include "aclnn_reduce_sum.h"
#include "aclnn_rms_norm.h"
#include "aclnn_select.h"
#include "aclnn_sign.h"
#include "aclnn_sin.h"
#include "aclnn_softmax.h"
#include "aclnn_swi_glu.h"
#include "aclnn_tanh.h"
#include "cann_ops_blas.h"

typedef void (*Function)(void);
Function functions[] = {
    (Function)aclnnAddGetWorkspaceSize,
    (Function)aclnnAdd,
    (Function)aclnnAddcdivGetWorkspaceSize,
    (Function)aclnnAddcdiv,
    (Function)aclnnAsinGradGetWorkspaceSize,
    (Function)aclnnAsinGrad,
    (Function)aclnnCastGetWorkspaceSize,
    (Function)aclnnCast,
    (Function)aclnnClipByValueGetWorkspaceSize,
    (Function)aclnnClipByValue,
    (Function)aclnnComplexGetWorkspaceSize,
    (Function)aclnnComplex,
    (Function)aclnnConjGetWorkspaceSize,
    (Function)aclnnConj,
    (Function)aclnnDivGetWorkspaceSize,
    (Function)aclnnDiv,
    (Function)aclnnFloorGetWorkspaceSize,
    (Function)aclnnFloor,
    (Function)aclnnGeluGetWorkspaceSize,
    (Function)aclnnGelu,
    (Function)aclnnGreaterGetWorkspaceSize,
    (Function)aclnnGreater,
    (Function)aclnnImagGetWorkspaceSize,
    (Function)aclnnImag,
    (Function)aclnnIsCloseGetWorkspaceSize,
    (Function)aclnnIsClose,
    (Function)aclnnLerpGetWorkspaceSize,
    (Function)aclnnLerp,
    (Function)aclnnMulGetWorkspaceSize,
    (Function)aclnnMul,
    (Function)aclnnNanToNumGetWorkspaceSize,
    (Function)aclnnNanToNum,
    (Function)aclnnRealGetWorkspaceSize,
    (Function)aclnnReal,
    (Function)aclnnReduceMaxGetWorkspaceSize,
    (Function)aclnnReduceMax,
    (Function)aclnnReduceSumGetWorkspaceSize,
    (Function)aclnnReduceSum,
    (Function)aclnnRmsNormGetWorkspaceSize,
    (Function)aclnnRmsNorm,
    (Function)aclnnSelectGetWorkspaceSize,
    (Function)aclnnSelect,
    (Function)aclnnSignGetWorkspaceSize,
    (Function)aclnnSign,
    (Function)aclnnSinGetWorkspaceSize,
    (Function)aclnnSin,
    (Function)aclnnSoftmaxGetWorkspaceSize,
    (Function)aclnnSoftmax,
    (Function)aclnnSwiGluGetWorkspaceSize,
    (Function)aclnnSwiGlu,
    (Function)aclnnTanhGetWorkspaceSize,
    (Function)aclnnTanh,
    (Function)aclblasCaxpy,
    (Function)aclblasCcopy,
    (Function)aclblasCscal,
    (Function)aclblasSasum,
    (Function)aclblasSaxpy,
    (Function)aclblasScopy,
    (Function)aclblasSdot,
    (Function)aclblasSnrm2,
    (Function)aclblasSscal,
    (Function)aclblasSswap,
    (Function)aclblasCreate,
    (Function)aclblasDestroy,
    (Function)aclblasSetStream,
    (Function)aclblasGetStream,
    (Function)aclblasSetWorkspace,
};

aclnnStatus aclnnAddGetWorkspaceSize(const aclTensor* x1, const aclTensor* x2, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnAdd(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnAddcdivGetWorkspaceSize(const aclTensor* input_data, const aclTensor* x1, const aclTensor* x2, const aclTensor* value, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnAddcdiv(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnAsinGradGetWorkspaceSize(const aclTensor* y, const aclTensor* dy, const aclTensor* z, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnAsinGrad(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnCastGetWorkspaceSize(const aclTensor* x, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnCast(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnClipByValueGetWorkspaceSize(const aclTensor* x, const aclTensor* clip_value_min, const aclTensor* clip_value_max, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnClipByValue(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnComplexGetWorkspaceSize(const aclTensor* real, const aclTensor* imag, const aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnComplex(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnConjGetWorkspaceSize(const aclTensor* input, const aclTensor* output, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnConj(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnDivGetWorkspaceSize(const aclTensor* x1, const aclTensor* x2, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnDiv(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnFloorGetWorkspaceSize(const aclTensor* x, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnFloor(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnGeluGetWorkspaceSize(const aclTensor* x, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnGelu(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnGreaterGetWorkspaceSize(const aclTensor* x1, const aclTensor* x2, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnGreater(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnImagGetWorkspaceSize(const aclTensor* input, const aclTensor* output, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnImag(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnIsCloseGetWorkspaceSize(const aclTensor* x1, const aclTensor* x2, double rtol, double atol, bool equal_nan, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnIsClose(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnLerpGetWorkspaceSize(const aclTensor* start, const aclTensor* end, const aclTensor* weight, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnLerp(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnMulGetWorkspaceSize(const aclTensor* x1, const aclTensor* x2, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnMul(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnNanToNumGetWorkspaceSize(const aclTensor* x, double nan, double posinf, double neginf, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnNanToNum(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnRealGetWorkspaceSize(const aclTensor* input, const aclTensor* output, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnReal(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnReduceMaxGetWorkspaceSize(const aclTensor* x, bool last_axis, bool keep_dims, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnReduceMax(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnReduceSumGetWorkspaceSize(const aclTensor* x, bool last_axis, bool keep_dims, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnReduceSum(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnRmsNormGetWorkspaceSize(const aclTensor* x, const aclTensor* gamma, double epsilon, const aclTensor* y, const aclTensor* rstd, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnRmsNorm(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnSelectGetWorkspaceSize(const aclTensor* condition, const aclTensor* x1, const aclTensor* x2, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnSelect(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnSignGetWorkspaceSize(const aclTensor* x, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnSign(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnSinGetWorkspaceSize(const aclTensor* x, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnSin(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnSoftmaxGetWorkspaceSize(const aclTensor* x, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnSoftmax(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnSwiGluGetWorkspaceSize(const aclTensor* x, int64_t dim, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnSwiGlu(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclnnStatus aclnnTanhGetWorkspaceSize(const aclTensor* x, const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnTanh(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);
aclblasStatus_t aclblasCaxpy(aclblasHandle_t handle, int64_t n, aclblasComplex alpha, const aclblasComplex* x, int64_t incx, aclblasComplex* y, int64_t incy);
aclblasStatus_t aclblasCcopy(aclblasHandle_t handle, int n, const aclblasComplex* x, int incx, aclblasComplex* y, int incy);
aclblasStatus_t aclblasCscal(aclblasHandle_t handle, int64_t n, aclblasComplex alpha, aclblasComplex* x, int64_t incx);
aclblasStatus_t aclblasSasum(aclblasHandle_t handle, int n, const float* x, int incx, float* result);
aclblasStatus_t aclblasSaxpy(aclblasHandle_t handle, int n, const float* alpha, const float* x, int incx, float* y, int incy);
aclblasStatus_t aclblasScopy(aclblasHandle_t handle, int n, const float* x, int incx, float* y, int incy);
aclblasStatus_t aclblasSdot(aclblasHandle_t handle, int64_t n, const float* x, int64_t incx, const float* y, int64_t incy, float* result);
aclblasStatus_t aclblasSnrm2(aclblasHandle_t handle, int n, const float* x, int incx, float* result);
aclblasStatus_t aclblasSscal(aclblasHandle_t handle, int n, const float* alpha, float* x, int incx);
aclblasStatus_t aclblasSswap(aclblasHandle_t handle, int n, float* x, int incx, float* y, int incy);
aclblasStatus_t aclblasCreate(aclblasHandle_t* handle);
aclblasStatus_t aclblasDestroy(aclblasHandle_t handle);
aclblasStatus_t aclblasSetStream(aclblasHandle_t handle, aclrtStream stream);
aclblasStatus_t aclblasGetStream(aclblasHandle_t handle, aclrtStream* stream);
aclblasStatus_t aclblasSetWorkspace(aclblasHandle_t handle, void* workspace, size_t bytes);

_Static_assert(ACLBLAS_STATUS_SUCCESS == 0, "a status keeps its number");
_Static_assert(ACLBLAS_STATUS_NOT_INITIALIZED == 1, "a status keeps its number");
_Static_assert(ACLBLAS_STATUS_ALLOC_FAILED == 2, "a status keeps its number");
_Static_assert(ACLBLAS_STATUS_INVALID_VALUE == 3, "a status keeps its number");
_Static_assert(ACLBLAS_STATUS_MAPPING_ERROR == 4, "a status keeps its number");
_Static_assert(ACLBLAS_STATUS_EXECUTION_FAILED == 5, "a status keeps its number");
_Static_assert(ACLBLAS_STATUS_INTERNAL_ERROR == 6, "a status keeps its number");
_Static_assert(ACLBLAS_STATUS_NOT_SUPPORTED == 7, "a status keeps its number");
_Static_assert(ACLBLAS_STATUS_ARCH_MISMATCH == 8, "a status keeps its number");
_Static_assert(ACLBLAS_STATUS_HANDLE_IS_NULLPTR == 9, "a status keeps its number");
_Static_assert(ACLBLAS_STATUS_INVALID_ENUM == 10, "a status keeps its number");
_Static_assert(ACLBLAS_STATUS_UNKNOWN == 11, "a status keeps its number");
_Static_assert(sizeof(aclblasComplex) == 8 && offsetof(aclblasComplex, real) == 0 &&
                   offsetof(aclblasComplex, imag) == 4,
               "a complex number keeps its layout");

int main(void) { return 0; }
