# Selects the kernels for this CPU at import. This module itself is compiled for the baseline.

cdef extern from "primitives.h":
    bint cpu_has_avx2()
    bint cpu_has_avx512()

SUPPORTED_INSTRUCTION_SETS = ["baseline"]
if cpu_has_avx2():
    SUPPORTED_INSTRUCTION_SETS.append("avx2")
    if cpu_has_avx512():
        SUPPORTED_INSTRUCTION_SETS.append("avx512")

INSTRUCTION_SET = os.environ.get("MDS_SIMD") or SUPPORTED_INSTRUCTION_SETS[::-1][0]
if INSTRUCTION_SET not in SUPPORTED_INSTRUCTION_SETS:
    raise ImportError(
        f"MDS_SIMD is {INSTRUCTION_SET!r}, but this CPU supports "
        f"{', '.join(SUPPORTED_INSTRUCTION_SETS)}."
    )

kernels = <KernelTable*>PyCapsule_GetPointer(
    import_module(f"_cymds.kernels.{INSTRUCTION_SET}").table, NULL
)
