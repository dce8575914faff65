"""Vector functions of the 950's register API that tests run on NumPy arrays."""

import re

from vector_snippets import C_TYPES, ON_950, Snippet

from support import A950

_NAMES = {
    **{
        f"p{t}": f"auto* p{t} = (@{t}*)t[{i}].GetPhyAddr();"
        for i, t in enumerate("dabc")
    },
    "x": "RegTensor<@a%> x; LoadAlign(x, pa);",
    "y": "RegTensor<@b%> y; LoadAlign(y, pb);",
    "r": "RegTensor<@d%> r; LoadAlign(r, pd);",
    "s": "RegTensor<@d%> s;",
    "m": "uint32_t left = n; MaskReg m = UpdateMask<T%>(left);",
    "all": "MaskReg all = CreateMask<uint8_t>();",
    "k": "MaskReg k;",
    "u": "UnalignReg u;",
}


class Function(Snippet):
    """The body of a vector function, after which `r` is stored to d.

    pd, pa, pb and pc point to the tensors. The registers r, x and y hold the start of
    d, a and b, and s nothing. The mask m has n lanes of T; `all` has all, and k
    nothing. u is an UnalignReg. With `pairs`, the registers of 64-bit types are pairs.
    """

    def __init__(self, code, types, *, pairs=False, before="", after=""):
        names = types.split()
        of = dict(zip("dabc", names + names[-1:] * 3, strict=False))
        if re.search(r"\br\b", code):
            code += "; StoreAlign(pd, r, all)"
        for name, text in reversed(_NAMES.items()):
            if re.search(rf"\b{name}\b", code):
                wide = re.search(r"@(\w)", text)
                paired = pairs and of[wide[1] if wide else "a"].endswith("64")
                code = text.replace("%", ", RegTraitNumTwo" * paired) + code
        code = re.sub(r"@(\w)", lambda name: C_TYPES[of[name[1]]], code)
        body = (
            f"using namespace MicroAPI; {before}; __VEC_SCOPE__ {{ {code}; }} {after}"
        )
        super().__init__(body, types, ON_950)
        self.registers = 2 if pairs else 1
        self.code = code.replace("; StoreAlign(pd, r, all)", "").rpartition(";")[2]

    def __call__(self, *arrays, **options):
        return super().__call__(A950, *arrays, **options)
