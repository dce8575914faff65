// aclnn's tensors, and copies from and to their views.
#include "aclnn_tensor.h"

#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <utility>

#include "acl_context.h"
#include "device.h"
#include "dslc_sim/executor.h"
#include "report.h"

namespace dslc_sim {
namespace {

// Few enough that byte offsets fit in 64 bits.
constexpr int64_t kMostElements = int64_t{1} << 56;

struct ElementType {
    aclDataType dtype;
    const char* name;
    int64_t bytes;
};

constexpr ElementType kElementTypes[] = {
    {ACL_FLOAT, "float32", 4},       {ACL_FLOAT16, "float16", 2},
    {ACL_BF16, "bfloat16", 2},       {ACL_DOUBLE, "float64", 8},
    {ACL_INT8, "int8", 1},           {ACL_UINT8, "uint8", 1},
    {ACL_INT16, "int16", 2},         {ACL_UINT16, "uint16", 2},
    {ACL_INT32, "int32", 4},         {ACL_UINT32, "uint32", 4},
    {ACL_INT64, "int64", 8},         {ACL_UINT64, "uint64", 8},
    {ACL_BOOL, "bool", 1},           {ACL_COMPLEX32, "complex32", 4},
    {ACL_COMPLEX64, "complex64", 8}, {ACL_COMPLEX128, "complex128", 16},
};

const ElementType* FindType(aclDataType dtype)
{
    for (const ElementType& type : kElementTypes) {
        if (type.dtype == dtype) {
            return &type;
        }
    }
    return nullptr;
}

// These only name the axes; the others store elements in blocks.
bool IsPlain(aclFormat format)
{
    for (aclFormat plain : {ACL_FORMAT_ND, ACL_FORMAT_NC, ACL_FORMAT_NCL, ACL_FORMAT_NCHW, ACL_FORMAT_NHWC,
                            ACL_FORMAT_HWCN, ACL_FORMAT_NCDHW, ACL_FORMAT_NDHWC}) {
        if (format == plain) {
            return true;
        }
    }
    return false;
}

// -1 if an extent is negative or there are too many elements.
int64_t CountOf(const std::vector<int64_t>& shape)
{
    int64_t count = 1;
    int64_t room = kMostElements;
    for (int64_t extent : shape) {
        if (extent < 0 || extent > room) {
            return -1;
        }
        room /= extent == 0 ? 1 : extent;
        count *= extent;
    }
    return count;
}

// The lowest and the highest element that a view reaches, counted from its `data`.
std::pair<__int128, __int128> Reach(const aclTensor& view)
{
    std::pair<__int128, __int128> reach{view.offset, view.offset};
    for (size_t axis = 0; axis < view.shape.size(); ++axis) {
        (view.strides[axis] < 0 ? reach.first : reach.second) += __int128{view.shape[axis] - 1} * view.strides[axis];
    }
    return reach;
}

class ViewCopyTask final : public Task {
public:
    ViewCopyTask(const char* function, const aclTensor& view, void* dense, bool toView)
        : function_(function), view_(view), dense_(static_cast<char*>(dense)), toView_(toView)
    {
    }
    const char* Name() const override { return function_; }

    aclError Run() override
    {
        const auto [lowest, highest] = Reach(view_);
        const int64_t size = view_.ElementBytes();
        const char* begin = static_cast<char*>(view_.data) + static_cast<int64_t>(lowest) * size;
        aclError error = OpenRange("view", begin, static_cast<uint64_t>((highest - lowest + 1) * size));
        error = error != ACL_SUCCESS ? error : OpenRange("workspace", dense_, view_.Bytes());
        if (error == ACL_SUCCESS) {
            Copy(0, reinterpret_cast<char*>(view_.First()), dense_, size);
        }
        return error;
    }

private:
    aclError OpenRange(const char* what, const void* begin, uint64_t bytes) const
    {
        const uint64_t address = reinterpret_cast<uint64_t>(begin);
        Allocation* allocation = FindAllocation(address);
        if (allocation == nullptr || !allocation->Holds(address, bytes)) {
            return Refuse(ACL_ERROR_INVALID_PARAM, function_,
                          Format("the %s of a non-contiguous %s is not within one live allocation on the device", what,
                                 Describe(view_).c_str()));
        }
        Open(*allocation);
        return ACL_SUCCESS;
    }

    // Returns where the next element goes in the contiguous form.
    char* Copy(size_t axis, char* strided, char* dense, int64_t size) const
    {
        if (axis == view_.shape.size()) {
            std::memcpy(toView_ ? strided : dense, toView_ ? dense : strided, static_cast<size_t>(size));
            return dense + size;
        }
        for (int64_t i = 0; i < view_.shape[axis]; ++i) {
            dense = Copy(axis + 1, strided + i * view_.strides[axis] * size, dense, size);
        }
        return dense;
    }

    const char* function_;
    aclTensor view_;
    char* dense_;
    bool toView_;
};

aclnnStatus RefuseNullPointer(const char* function)
{
    return Refuse(ACLNN_ERR_PARAM_NULLPTR, function, "a pointer is null");
}

template <typename T>
aclnnStatus Get(const char* function, const aclTensor* tensor, T aclTensor::* member, T* result)
{
    if (tensor == nullptr || result == nullptr) {
        return RefuseNullPointer(function);
    }
    *result = tensor->*member;
    return ACLNN_SUCCESS;
}

aclnnStatus GetArray(const char* function, const aclTensor* tensor, std::vector<int64_t> aclTensor::* member,
                     int64_t** values, uint64_t* count)
{
    if (tensor == nullptr || values == nullptr || count == nullptr) {
        return RefuseNullPointer(function);
    }
    *count = (tensor->*member).size();
    *values = new int64_t[*count];
    std::copy_n((tensor->*member).data(), *count, *values);
    return ACLNN_SUCCESS;
}

}  // namespace

int64_t SizeOf(aclDataType dtype) { return FindType(dtype) == nullptr ? 0 : FindType(dtype)->bytes; }

std::string DescribeShape(const std::vector<int64_t>& shape)
{
    std::string text;
    for (int64_t extent : shape) {
        text += Format("%s%" PRId64, text.empty() ? "" : ", ", extent);
    }
    return "[" + text + "]";
}

std::string Describe(const aclTensor& tensor) { return FindType(tensor.dtype)->name + DescribeShape(tensor.shape); }

aclError CopyView(const char* function, const aclTensor& view, void* dense, bool toView, aclrtStream stream)
{
    return Submit(function, stream, new ViewCopyTask(function, view, dense, toView));
}

}  // namespace dslc_sim

using namespace dslc_sim;

std::string aclTensor::Flaw() const
{
    if (FindType(dtype) == nullptr) {
        return Format("has the dtype %d, which no operator here takes", dtype);
    }
    if (!IsPlain(format)) {
        return Format("has the format %d; use ACL_FORMAT_ND", format);
    }
    if (shape.size() > kAclnnMaxRank) {
        return Format("has rank %zu; the most is %d", shape.size(), kAclnnMaxRank);
    }
    if (Count() < 0) {
        return "has the impossible shape " + DescribeShape(shape);
    }
    const auto [lowest, highest] = Reach(*this);
    if (Count() > 0 && (lowest < 0 || highest >= (storage.empty() ? kMostElements : CountOf(storage)))) {
        return Format("reaches outside its storage %s, with shape %s, strides %s and offset %" PRId64,
                      DescribeShape(storage).c_str(), DescribeShape(shape).c_str(), DescribeShape(strides).c_str(),
                      offset);
    }
    return "";
}

int64_t aclTensor::Count() const { return CountOf(shape); }

int64_t aclTensor::ElementBytes() const { return SizeOf(dtype); }

bool aclTensor::IsContiguous() const
{
    int64_t expected = 1;
    for (size_t axis = shape.size(); axis-- > 0; expected *= shape[axis]) {
        if (shape[axis] != 1 && strides[axis] != expected) {
            return Count() == 0;
        }
    }
    return true;
}

bool aclTensor::Repeats() const
{
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] > 1 && strides[axis] == 0) {
            return Count() > 0;
        }
    }
    return false;
}

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType, const int64_t* stride,
                           int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageDimsNum,
                           void* tensorData)
{
    aclTensor tensor;
    const aclnnStatus status = aclInitTensor(&tensor, viewDims, viewDimsNum, dataType, stride, offset, format,
                                             storageDims, storageDimsNum, tensorData);
    return status == ACLNN_SUCCESS ? new aclTensor(std::move(tensor)) : nullptr;
}

aclnnStatus aclInitTensor(aclTensor* tensor, const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                          const int64_t* stride, int64_t offset, aclFormat format, const int64_t* storageDims,
                          uint64_t storageDimsNum, void* tensorData)
{
    if (tensor == nullptr || (viewDims == nullptr && viewDimsNum != 0) ||
        (storageDims == nullptr && storageDimsNum != 0)) {
        return RefuseNullPointer(__func__);
    }
    std::vector<int64_t> strides(viewDimsNum);
    uint64_t contiguous = 1;
    for (uint64_t axis = viewDimsNum; axis-- > 0; contiguous *= static_cast<uint64_t>(viewDims[axis])) {
        strides[axis] = stride != nullptr ? stride[axis] : static_cast<int64_t>(contiguous);
    }
    *tensor = {{viewDims, viewDims + viewDimsNum},
               strides,
               {storageDims, storageDims + storageDimsNum},
               offset,
               dataType,
               format,
               tensorData};
    return ACLNN_SUCCESS;
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor)
{
    delete tensor;
    return ACLNN_SUCCESS;
}

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** viewDims, uint64_t* viewDimsNum)
{
    return GetArray(__func__, tensor, &aclTensor::shape, viewDims, viewDimsNum);
}

aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** storageDims, uint64_t* storageDimsNum)
{
    return GetArray(__func__, tensor, &aclTensor::storage, storageDims, storageDimsNum);
}

aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** strides, uint64_t* stridesNum)
{
    return GetArray(__func__, tensor, &aclTensor::strides, strides, stridesNum);
}

aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset)
{
    return Get(__func__, tensor, &aclTensor::offset, offset);
}

aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format)
{
    return Get(__func__, tensor, &aclTensor::format, format);
}

aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType)
{
    return Get(__func__, tensor, &aclTensor::dtype, dataType);
}

aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** address)
{
    return Get(__func__, tensor, &aclTensor::data, address);
}

aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* address)
{
    if (tensor == nullptr) {
        return RefuseNullPointer(__func__);
    }
    tensor->data = address;
    return ACLNN_SUCCESS;
}
