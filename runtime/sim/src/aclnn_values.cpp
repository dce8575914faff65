// aclnn's arguments in host memory: scalars, arrays, and lists of tensors.
#include "aclnn_values.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "acl_context.h"
#include "device.h"
#include "dslc_sim/numeric_types.h"
#include "report.h"

namespace dslc_sim {
namespace {

// Calls `visit` with a zero of the type of the dtype's parts: one part, or two if it is complex.
template <typename Visit>
void WithPart(aclDataType dtype, Visit visit)
{
    switch (dtype) {
        case ACL_FLOAT16:
        case ACL_COMPLEX32:
            return visit(half{});
        case ACL_BF16:
            return visit(bfloat16_t{});
        case ACL_FLOAT:
        case ACL_COMPLEX64:
            return visit(float{});
        case ACL_DOUBLE:
        case ACL_COMPLEX128:
            return visit(double{});
        case ACL_INT8:
            return visit(int8_t{});
        case ACL_INT16:
            return visit(int16_t{});
        case ACL_UINT16:
            return visit(uint16_t{});
        case ACL_INT32:
            return visit(int32_t{});
        case ACL_UINT32:
            return visit(uint32_t{});
        case ACL_INT64:
            return visit(int64_t{});
        case ACL_UINT64:
            return visit(uint64_t{});
        default:
            return visit(uint8_t{});
    }
}

class ScalarCopyTask final : public Task {
public:
    ScalarCopyTask(const char* function, const std::vector<char>& bytes, void* address)
        : function_(function), bytes_(bytes), address_(address)
    {
    }
    const char* Name() const override { return function_; }

    aclError Run() override
    {
        const uint64_t address = reinterpret_cast<uint64_t>(address_);
        Allocation* allocation = FindAllocation(address);
        if (allocation == nullptr || !allocation->Holds(address, bytes_.size())) {
            return Refuse(ACL_ERROR_INVALID_PARAM, function_,
                          "the workspace is not within one live allocation on the device");
        }
        Open(*allocation);
        std::memcpy(address_, bytes_.data(), bytes_.size());
        return ACL_SUCCESS;
    }

private:
    const char* function_;
    std::vector<char> bytes_;
    void* address_;
};

template <typename Array, typename Item>
Array* Create(const Item* items, uint64_t size)
{
    Array* array = new Array;
    array->items.assign(items, items + (items == nullptr ? 0 : size));
    return array;
}

template <typename Value>
aclnnStatus Destroy(const Value* value)
{
    delete value;
    return ACLNN_SUCCESS;
}

template <typename Array>
aclnnStatus GetSize(const char* function, const Array* array, uint64_t* size)
{
    if (array == nullptr || size == nullptr) {
        return Refuse(ACLNN_ERR_PARAM_NULLPTR, function, "a pointer is null");
    }
    *size = array->items.size();
    return ACLNN_SUCCESS;
}

}  // namespace

// As the vendor's library converts: by C++'s casts, but that a float smaller than float32's epsilon is false.
std::string Convert(const aclScalar& scalar, aclDataType dtype, std::vector<char>& bytes)
{
    if (scalar.bytes.empty()) {
        return Format("has the dtype %d, which no operator here takes", scalar.dtype);
    }
    bytes = scalar.bytes;
    if (scalar.dtype == dtype) {
        return "";
    }
    long double parts[2] = {};  // It holds any 64-bit integer.
    bool isInteger = false;
    WithPart(scalar.dtype, [&](auto part) {
        isInteger = std::is_integral_v<decltype(part)>;
        for (size_t i = 0; i < bytes.size() / sizeof(part); ++i) {
            std::memcpy(&part, &bytes[i * sizeof(part)], sizeof(part));
            parts[i] = part;
        }
    });
    if (dtype == ACL_BOOL) {
        const float least = std::numeric_limits<float>::epsilon();
        bytes = {std::abs(parts[0]) >= least || std::abs(parts[1]) >= least};
        return "";
    }
    bool fits = true;
    bytes.resize(static_cast<size_t>(SizeOf(dtype)));
    WithPart(dtype, [&](auto part) {
        using Part = decltype(part);
        for (size_t i = 0; i < bytes.size() / sizeof(part); ++i) {
            if constexpr (std::is_integral_v<Part>) {
                const long double whole = std::trunc(parts[i]);
                fits = isInteger ||
                       (whole >= std::numeric_limits<Part>::min() && whole <= std::numeric_limits<Part>::max());
                part = static_cast<Part>(static_cast<__int128>(fits ? whole : 0));
            } else {
                part = static_cast<Part>(parts[i]);
            }
            std::memcpy(&bytes[i * sizeof(part)], &part, sizeof(part));
        }
    });
    return fits ? "" : Format("is %Lg, which does not fit the integer that the operator takes", parts[0]);
}

aclError CopyScalar(const char* function, const std::vector<char>& bytes, void* address, aclrtStream stream)
{
    return Submit(function, stream, new ScalarCopyTask(function, bytes, address));
}

}  // namespace dslc_sim

using namespace dslc_sim;

aclScalar* aclCreateScalar(void* value, aclDataType dataType)
{
    const char* bytes = static_cast<const char*>(value);
    return value == nullptr ? nullptr : new aclScalar{dataType, {bytes, bytes + SizeOf(dataType)}};
}

aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size) { return Create<aclIntArray>(value, size); }

aclFloatArray* aclCreateFloatArray(const float* value, uint64_t size) { return Create<aclFloatArray>(value, size); }

aclBoolArray* aclCreateBoolArray(const bool* value, uint64_t size) { return Create<aclBoolArray>(value, size); }

aclTensorList* aclCreateTensorList(const aclTensor* const* value, uint64_t size)
{
    return Create<aclTensorList>(value, size);
}

aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return Destroy(scalar); }

aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return Destroy(array); }

aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) { return Destroy(array); }

aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) { return Destroy(array); }

aclnnStatus aclDestroyTensorList(const aclTensorList* array)
{
    if (array != nullptr) {
        for (const aclTensor* tensor : array->items) {
            aclDestroyTensor(tensor);
        }
    }
    return Destroy(array);
}

aclnnStatus aclGetIntArraySize(const aclIntArray* array, uint64_t* size) { return GetSize(__func__, array, size); }

aclnnStatus aclGetFloatArraySize(const aclFloatArray* array, uint64_t* size) { return GetSize(__func__, array, size); }

aclnnStatus aclGetBoolArraySize(const aclBoolArray* array, uint64_t* size) { return GetSize(__func__, array, size); }

aclnnStatus aclGetTensorListSize(const aclTensorList* tensorList, uint64_t* size)
{
    return GetSize(__func__, tensorList, size);
}
