// As dslc_bridge.h, for strings and lists.
#pragma once

#include "dslc_bridge.h"
#include "dslc_lists.h"

namespace dslc {

inline Text ToText(const DslcArgument& argument) { return {static_cast<const char*>(argument.data)}; }

inline void Take(const DslcArgument& argument, List<double>& list)
{
    list = AsList<double>(static_cast<const double*>(argument.data), argument.integer);
}

template <typename T>
void Take(const DslcArgument& argument, List<T>& list)
{
    list = AsList<T>(static_cast<const int64_t*>(argument.data), argument.integer);
}

template <typename T>
void Take(const DslcArgument& argument, HostTensor<T>& tensor)
{
    Take(argument, static_cast<List<T>&>(tensor));
    tensor.dtype = argument.dtype;
    tensor.given = argument.rank >= 0;
}

inline void Take(const DslcArgument& argument, TensorList& list)
{
    list.count = argument.integer;
    list.dtype = argument.dtype;
    for (int64_t i = 0; i < Minimum(list.count, kMaxItems); ++i) {
        list.items[i] = ToTensor(static_cast<const DslcArgument*>(argument.data)[i]);
    }
}

inline void ReportShapes(const TensorList& list, DslcArgument& argument)
{
    argument.integer = list.count;
    for (int64_t i = 0; i < list.count; ++i) {
        ReportShape(list.items[i].shape, static_cast<DslcArgument*>(argument.data)[i]);
    }
}

}  // namespace dslc
