// Takes one node of a graph through an exported operator's registered functions, as CANN would: inference of dtypes,
// inference of shapes, tiling, and the kernel entry. export_nodes.py writes the node to stdin and reads the JSON.
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <string>

#include "acl/acl.h"
#include "dslc_sim/control.h"
#include "register/op_impl_registry.h"

// Launches the kernel entry with these addresses as its arguments.
void LaunchEntry(uint32_t blocks, aclrtStream stream, uint8_t* const* addresses);

namespace {

constexpr size_t kSystemWorkspaceBytes = 16 * 1024 * 1024;

struct Storage {
    std::string file;
    size_t elementBytes = 0;
    uint8_t* data = nullptr;
    size_t bytes = 0;
    std::vector<char> values = {};  // of an input that is constant
};

template <typename T>
T Read()
{
    T value{};
    std::cin >> value;
    return value;
}

std::vector<char> Contents(const std::string& path)
{
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>()};
}

void ReadTensor(std::vector<dslc_sim::OpTensor>& tensors, std::vector<Storage>& storages)
{
    storages.push_back({Read<std::string>(), Read<size_t>()});
    const auto dtype = static_cast<ge::DataType>(Read<int>());
    std::vector<int64_t> extents(Read<size_t>());
    for (int64_t& extent : extents) {
        extent = Read<int64_t>();
    }
    tensors.push_back({{dtype}, {extents}, {}});
}

void ReadParameters(std::vector<gert::AnchorInstanceInfo>& parameters, std::vector<dslc_sim::OpTensor>& tensors,
                    std::vector<Storage>& storages, std::vector<bool>& areLists)
{
    for (int left = Read<int>(); left > 0; --left) {
        areLists.push_back(Read<bool>());
        parameters.push_back({tensors.size(), Read<size_t>()});
        for (size_t i = 0; i < parameters.back().count; ++i) {
            ReadTensor(tensors, storages);
        }
    }
}

// Only of the inputs that are registered for it, and only if they have a file.
void ShowValues(const dslc_sim::OpFunctions& functions, dslc_sim::OpNode& node, std::vector<Storage>& storages)
{
    for (const int32_t position : functions.hostInputs) {
        const gert::AnchorInstanceInfo& info = node.inputParameters.at(position);
        if (info.count != 0) {
            Storage& storage = storages[info.start];
            storage.values = Contents(storage.file);
            node.inputs[info.start].values.address = storage.values.empty() ? nullptr : storage.values.data();
        }
    }
}

template <typename T>
std::any ReadNumbers(bool isList)
{
    if (!isList) {
        return Read<T>();
    }
    gert::TypedContinuousVector<T> list{std::valarray<T>(Read<size_t>())};
    for (T& item : list.items) {
        item = Read<T>();
    }
    return list;
}

void ReadAttributes(std::vector<std::any>& values)
{
    for (int left = Read<int>(); left > 0; --left) {
        const std::string kind = Read<std::string>();
        const bool isList = Read<bool>();
        if (kind == "bool") {
            values.push_back(ReadNumbers<bool>(isList));
        } else if (kind == "int") {
            values.push_back(ReadNumbers<int64_t>(isList));
        } else if (kind == "float") {
            values.push_back(ReadNumbers<float>(isList));
        } else {
            std::string text;
            std::cin >> std::quoted(text);
            values.emplace_back(text);
        }
    }
}

template <typename Context>
void Call(ge::graphStatus (*function)(Context*), dslc_sim::OpNode& node)
{
    Context context(node);
    if (function(&context) != ge::GRAPH_SUCCESS) {
        std::exit(2);
    }
}

// Leaves each output with its greatest shape.
void InferRanges(const dslc_sim::OpFunctions& functions, dslc_sim::OpNode& node)
{
    for (dslc_sim::OpTensor& input : node.inputs) {
        input.shapeRange = {input.shape.shape, input.shape.shape};
        input.valueRange = {input.values, input.values};
        for (size_t axis = 0; axis < input.shape.shape.GetDimNum(); ++axis) {
            if (input.shape.shape.GetDim(axis) == -1) {
                input.shapeRange.min.SetDim(axis, 1);
                input.shapeRange.max.SetDim(axis, 100);
            }
        }
    }
    Call(functions.inferShapeRange, node);
    for (dslc_sim::OpTensor& output : node.outputs) {
        output.shape.shape = output.shapeRange.max;
    }
}

// Exactly as many bytes as are asked for, so that the simulator sees any access beyond them.
uint8_t* Allocate(size_t bytes, const void* from = nullptr)
{
    void* data = nullptr;
    if (bytes != 0) {
        aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    }
    if (bytes != 0 && from != nullptr) {
        aclrtMemcpy(data, bytes, from, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    }
    return static_cast<uint8_t*>(data);
}

void Upload(const dslc_sim::OpTensor& tensor, Storage& storage)
{
    storage.bytes = storage.elementBytes;
    for (size_t axis = 0; axis < tensor.shape.shape.GetDimNum(); ++axis) {
        storage.bytes *= tensor.shape.shape.GetDim(axis);
    }
    std::vector<char> values = Contents(storage.file);
    values.resize(storage.bytes);
    storage.data = Allocate(values.size(), values.data());
}

void Download(const Storage& storage)
{
    std::vector<char> values(storage.bytes);
    if (storage.bytes != 0) {
        aclrtMemcpy(values.data(), values.size(), storage.data, storage.bytes, ACL_MEMCPY_DEVICE_TO_HOST);
    }
    std::ofstream(storage.file, std::ios::binary).write(values.data(), values.size());
}

// As CANN's executor lays a list out: where its addresses start, each tensor's rank and extents, and the addresses.
uint8_t* Describe(const dslc_sim::OpTensor* tensors, uint8_t* const* addresses, size_t count)
{
    std::vector<uint64_t> words = {0};
    for (size_t i = 0; i < count; ++i) {
        const gert::Shape& shape = tensors[i].shape.shape;
        words.push_back(uint64_t{1} << 32 | shape.GetDimNum());
        for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
            words.push_back(shape.GetDim(axis));
        }
    }
    words[0] = words.size() * sizeof(uint64_t);
    for (size_t i = 0; i < count; ++i) {
        words.push_back(reinterpret_cast<uintptr_t>(addresses[i]));
    }
    return Allocate(words.size() * sizeof(uint64_t), words.data());
}

// An output with the file of an input is that input, in place. The shapes that it reports go to a file too.
void Launch(const dslc_sim::OpNode& node, std::vector<Storage>& storages, const std::vector<bool>& areLists,
            size_t countedOutputs)
{
    std::vector<dslc_sim::OpTensor> tensors = node.inputs;
    tensors.insert(tensors.end(), node.outputs.begin(), node.outputs.end());
    std::vector<uint8_t*> data;
    std::map<std::string, Storage> files;
    for (size_t i = 0; i < storages.size(); ++i) {
        if (files.count(storages[i].file) == 0) {
            Upload(tensors[i], storages[i]);
        }
        data.push_back(files.emplace(storages[i].file, storages[i]).first->second.data);
    }
    std::vector<uint8_t*> addresses;
    size_t first = 0;
    for (const auto* parameters : {&node.inputParameters, &node.outputParameters}) {
        for (const gert::AnchorInstanceInfo& info : *parameters) {
            if (areLists[addresses.size()]) {
                addresses.push_back(Describe(tensors.data() + first, data.data() + first, info.count));
            } else {
                addresses.push_back(info.count == 0 ? nullptr : data[first]);
            }
            first += info.count;
        }
    }
    if (const size_t bytes = countedOutputs * 9 * sizeof(uint64_t)) {
        addresses.push_back(Allocate(bytes));
        files["reported"] = {"reported", sizeof(uint64_t), addresses.back(), bytes};
    }
    uint8_t* workspace = Allocate(node.workspaceSizes.at(0));
    addresses.push_back(workspace == nullptr ? nullptr : workspace + kSystemWorkspaceBytes);
    addresses.push_back(Allocate(node.tilingData.bytes.size(), node.tilingData.bytes.data()));
    dslcSimSetTilingKey(node.tilingKey);
    LaunchEntry(node.blocks, nullptr, addresses.data());
    if (aclrtSynchronizeStream(nullptr) != ACL_SUCCESS) {
        std::fputs(aclGetRecentErrMsg(), stderr);
        std::exit(3);
    }
    for (const auto& file : files) {
        Download(file.second);
    }
}

void Print(const dslc_sim::OpNode& node)
{
    std::cout << "{\"key\": " << node.tilingKey << ", \"blocks\": " << node.blocks
              << ", \"schedule_mode\": " << node.scheduleMode << ", \"tiling_bytes\": " << node.tilingData.bytes.size()
              << ", \"outputs\": [";
    for (const dslc_sim::OpTensor& output : node.outputs) {
        std::cout << (&output == node.outputs.data() ? "[" : ", [") << output.description.dtype;
        for (size_t axis = 0; axis < output.shape.shape.GetDimNum(); ++axis) {
            std::cout << ", " << output.shape.shape.GetDim(axis);
        }
        std::cout << "]";
    }
    std::cout << "]}\n";
}

}  // namespace

// The arguments are the steps to take.
int main(int count, char** steps)
{
    const std::string type = Read<std::string>();
    const dslc_sim::OpFunctions& functions = dslc_sim::Registered(type);
    const auto cores = Read<uint32_t>();
    aclrtSetDevice(0);
    dslcSimSetLimits(cores, Read<uint32_t>());

    dslc_sim::OpNode node;
    std::vector<Storage> storages;
    node.type = type.c_str();
    std::vector<bool> areLists;
    ReadParameters(node.inputParameters, node.inputs, storages, areLists);
    ReadParameters(node.outputParameters, node.outputs, storages, areLists);
    ShowValues(functions, node, storages);
    ReadAttributes(node.attributes.values);
    node.tilingData.capacity = Read<size_t>();
    for (int i = 1; i < count; ++i) {
        const std::string step = steps[i];
        if (step == "dtypes") {
            Call(functions.inferDataType, node);
        } else if (step == "shapes") {
            Call(functions.inferShape, node);
        } else if (step == "ranges") {
            InferRanges(functions, node);
        } else if (step == "compile") {
            node.compileInfo = functions.compileInfo;
            Call(functions.tilingParse, node);
            node.hasPlatform = false;
        } else if (step == "tiling") {
            Call(functions.tiling, node);
        } else {
            Launch(node, storages, areLists, functions.countedOutputs);
        }
    }
    Print(node);
}
