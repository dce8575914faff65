// Takes one node of a graph through an exported operator's registered functions, as CANN would: inference of dtypes,
// inference of shapes, tiling, and the kernel entry. export_nodes.py writes the node to stdin and reads the JSON.
#include <cstdio>
#include <fstream>
#include <iostream>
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
};

template <typename T>
T Read()
{
    T value{};
    std::cin >> value;
    return value;
}

void ReadTensors(std::vector<dslc_sim::OpTensor>& tensors, std::vector<Storage>& storages)
{
    for (int left = Read<int>(); left > 0; --left) {
        storages.push_back({Read<std::string>(), Read<size_t>()});
        const auto dtype = static_cast<ge::DataType>(Read<int>());
        std::vector<int64_t> extents(Read<size_t>());
        for (int64_t& extent : extents) {
            extent = Read<int64_t>();
        }
        tensors.push_back({{dtype}, {extents}});
    }
}

void ReadAttributes(std::vector<std::any>& values)
{
    for (int left = Read<int>(); left > 0; --left) {
        const std::string kind = Read<std::string>();
        if (kind == "bool") {
            values.emplace_back(Read<bool>());
        } else if (kind == "int") {
            values.emplace_back(Read<int64_t>());
        } else {
            values.emplace_back(Read<float>());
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
    std::vector<char> values(storage.bytes);
    std::ifstream(storage.file, std::ios::binary).read(values.data(), values.size());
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

// An output with the file of an input is that input, in place.
void Launch(const dslc_sim::OpNode& node, std::vector<Storage>& storages)
{
    std::vector<uint8_t*> addresses;
    std::map<std::string, Storage> files;
    for (size_t i = 0; i < storages.size(); ++i) {
        if (files.count(storages[i].file) == 0) {
            Upload(i < node.inputs.size() ? node.inputs[i] : node.outputs[i - node.inputs.size()], storages[i]);
        }
        addresses.push_back(files.emplace(storages[i].file, storages[i]).first->second.data);
    }
    uint8_t* workspace = Allocate(node.workspaceSizes.at(0));
    addresses.push_back(workspace == nullptr ? nullptr : workspace + kSystemWorkspaceBytes);
    addresses.push_back(Allocate(node.tilingData.size(), node.tilingData.data()));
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
              << ", \"schedule_mode\": " << node.scheduleMode << ", \"outputs\": [";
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
    ReadTensors(node.inputs, storages);
    ReadTensors(node.outputs, storages);
    ReadAttributes(node.attributes.values);
    for (int i = 1; i < count; ++i) {
        const std::string step = steps[i];
        if (step == "dtypes") {
            Call(functions.inferDataType, node);
        } else if (step == "shapes") {
            Call(functions.inferShape, node);
        } else if (step == "compile") {
            node.compileInfo = functions.compileInfo;
            Call(functions.tilingParse, node);
            node.hasPlatform = false;
        } else if (step == "tiling") {
            Call(functions.tiling, node);
        } else {
            Launch(node, storages);
        }
    }
    Print(node);
}
