# The primitives of primitives.h. To Cython a `vec` is a double, which gives it + - * /.
# Make one from a number with `splat`; plain assignment does not compile.

cdef extern from "primitives.h" nogil:
    ctypedef double vec
    ctypedef unsigned long long uvec
    ctypedef double duo
    ctypedef float fvec
    enum:
        LANES
        REGISTERS

    void prefetch(const void* address)
    double lane(vec v, int index)
    vec splat(double x)
    fvec splat_float(float x)
    void store_as_floats(float* address, vec v)
    vec load(const double* address)
    void store(double* address, vec v)
    vec ramp()
    vec vabs(vec v)
    vec vmin(vec a, vec b)
    vec vmax(vec a, vec b)
    vec vsqrt(vec v)
    duo make_duo(double a, double b)
    double duo_sum(duo v)
    vec vrsqrt(vec v)
    vec where_less(vec a, vec b, vec v)
    vec where_unequal(vec a, vec b, vec v)
    uvec zero_integers()
    uvec count_differing_bits(vec a, vec b)
    uvec get_count_minima(vec a, vec b)
    uvec multiply_counts(vec a, vec b)
    vec sum_integers(uvec x, int bits)
    vec get_nibbles(vec v, int shift)
    uvec look_up_bytes(const unsigned char* table, vec indices)
    vec sign_bit(vec v)
    vec clear_mantissa(vec v)
    vec get_exponent(vec v)
    vec spread(vec v, int part, int width)
    vec repeat(vec v, int width)
    vec fold(vec v, int width)
    double lane_sum(vec v)
    vec load_row(const void* row, Py_ssize_t j, bint is_float32)
    vec load_within(
        const void* row, Py_ssize_t j, bint is_float32, Py_ssize_t start, Py_ssize_t stop
    )
    void store_before(double* row, Py_ssize_t j, Py_ssize_t stop, vec v)
