"""The other paths by which sources include the simulator's headers."""


def _under(folders: str, names: str) -> list[str]:
    return [
        f"{folder}/{name}.h".removeprefix("./")
        for folder in folders.split()
        for name in names.split()
    ]


_UTILITIES = "op_host/util op_common/op_host/util"
_HOST = ". op_host op_common/op_host"
_TILING = "op_host op_common/op_host"
_CALLS = "asin asinh cos sign sin"

# Each header that exists, with the paths that stand for it.
_PATHS = {
    "kernel_operator.h": [
        "kernel_basic_intf.h",
        "kernel_operator_intf.h",
        "adv_api/pad/broadcast.h",
        *_under("adv_api/math lib/math", _CALLS),
    ],
    "kernel_operator_list_tensor_intf.h": [
        "basic_api/kernel_operator_list_tensor_intf.h"
    ],
    "graph/types.h": ["graph/utils/type_utils.h", "graph/ge_error_codes.h"],
    "log/log.h": ["op_common/log/log.h", "op_host/math_log.h"],
    "register/op_def_registry.h": ["register/op_def.h"],
    "register/op_impl_registry.h": _under(
        "exe_graph/runtime runtime",
        "continuous_vector infer_datatype_context infer_shape_context "
        "infer_shape_range_context runtime_attrs shape storage_shape tensor "
        "tiling_context tiling_parse_context",
    ),
    "tiling/platform/platform_ascendc.h": _under(
        "platform", "platform_ascendc platform_info platform_infos_def soc_spec"
    ),
    "tiling/tiling_api.h": [
        *_under("adv_api/pad lib/pad tiling/broadcast", "broadcast_tiling"),
        *_under(
            "adv_api/math lib/math tiling/math",
            "cos_tiling log_tiling sign_tiling sin_tiling",
        ),
    ],
    "op_host/tiling_util.h": _under(_TILING, "tiling_base_util"),
    "op_host/tiling_templates_registry.h": [
        "op_common/op_host/tiling_templates_registry.h",
        *_under(
            _TILING, "math_tiling_templates_registry tiling_base tiling_base_class"
        ),
    ],
    "util/const_util.h": _under(_UTILITIES, "const_util"),
    "util/fp16.h": ["util/bfloat16.h", *_under(_UTILITIES, "bfloat16 fp16")],
    "util/math_util.h": _under(_UTILITIES, "math_util"),
    "util/platform_util.h": _under(_UTILITIES, "platform_util"),
    "util/shape_util.h": [
        *_under(_UTILITIES, "shape_util"),
        *_under(
            _HOST,
            "infershape_broadcast_util infershape_elewise_util infershape_reduce_util",
        ),
    ],
}

FORWARDERS = {
    path: f"#include <{header}>\n" for header, paths in _PATHS.items() for path in paths
}
