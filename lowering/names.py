"""Turns the author's names into C++ names that collide with nothing."""

import re

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class
    compl concept const const_cast consteval constexpr constinit continue co_await
    co_return co_yield decltype default delete do double dynamic_cast else enum explicit
    export extern false float for friend goto if inline int long mutable namespace new
    noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert
    static_cast struct switch template this thread_local throw true try typedef typeid
    typename typeof union unsigned using virtual void volatile while xor xor_eq
"""
# Lower-case macros and types of the C library, the compilers and Ascend C.
_FOREIGN = """
    assert errno i386 linux unix stdin stdout stderr math_errhandling offsetof main
    block_idx block_num g_coreType half printf std dslc platform_ascendc
    aclrtStream aclblasComplex L_tmpnam P_tmpdir L_ctermid L_cuserid
    AscendC Arguments TilingData Plan Launch Tiling Run Enqueue ListSteps
    DslcPlatform DslcArgument DslcReport DslcTarget DslcLaunch DslcOperand
"""
# The generated code's own variables.
_OURS = """
    args arguments handle launch pipe plan platform status stream tiling workspace
    split variant boxes rows tile count offset row columns walker stepTable outputShapes
"""
_RESERVED = frozenset(f"{_KEYWORDS} {_FOREIGN} {_OURS}".split())
_LONGEST = 60


def is_reserved(name: str) -> bool:
    """Upper-case names may be macros, those that end in _t types."""
    return name in _RESERVED or name.isupper() or name.endswith(("_t", "Budget"))


def plain(name: str) -> str:
    """The name in ASCII, without the underscores that C++ keeps for itself."""
    spelt = re.sub(r"[^A-Za-z0-9_]", lambda found: f"u{ord(found[0]):04x}", name)
    spelt = re.sub("_+", "_", spelt[:_LONGEST]).strip("_")
    return spelt if spelt[:1].isalpha() else f"v{spelt}"


def camel(name: str) -> str:
    return "".join(part[0].upper() + part[1:] for part in plain(name).split("_"))


class Names:
    """The names of one scope."""

    def __init__(self, *taken: str) -> None:
        self._taken = set(taken)

    def fresh(self, name: str, suffix: str = "") -> str:
        stem = plain(name)
        if suffix:  # x_in and Queue make xInQueue
            stem = re.sub("_(in|out)$", lambda found: found[1].title(), stem)
        if is_reserved(stem + suffix):
            stem += "Arg"
        found, number = stem + suffix, 1
        while found in self._taken:
            number += 1
            found = f"{stem}{'_' if stem[-1].isdigit() else ''}{number}{suffix}"
        self._taken.add(found)
        return found
