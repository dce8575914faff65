// Printing from a vector function. It is a debugger's view: nothing is checked.
#pragma once

#include "kernel_operator.h"

namespace dslc_sim::reg {

template <typename T>
void DumpLanes(const char* space, const void* data, uint32_t label, uint32_t count)
{
    DumpElements(space, static_cast<const uint8_t*>(data), label, count, sizeof(T), DecodeElement<T>);
}

}  // namespace dslc_sim::reg

template <typename T>
void asc_dump_ubuf(const T* address, uint32_t label, uint32_t count)
{
    dslc_sim::reg::DumpLanes<T>("UB", address, label, count);
}

template <typename T, typename R, int = R::REG_NUM>
void asc_dump_reg(const R& tensor, uint32_t label, uint32_t count)
{
    dslc_sim::reg::DumpLanes<T>("REG", tensor.reg[0].data, label, min(count, sizeof(tensor.reg[0].data) / sizeof(T)));
}

template <typename T, typename Source>
void asc_dump(const Source& source, uint32_t label, uint32_t count)
{
    if constexpr (std::is_pointer_v<Source>) {
        asc_dump_ubuf<T>(source, label, count);
    } else {
        asc_dump_reg<T>(source, label, count);
    }
}
