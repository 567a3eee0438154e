# Geodesic distances from squared coordinate differences. libm has no vectorized asin or log.
#
# With q = factor·|xᵢ − xⱼ|², the distance is 2R·asin(√q) on a sphere, where the factor is 1/4, and
# 2R·asinh(√q) in the Poincaré ball, where it is the product of the factors of the two samples.

cdef extern from *:
    # Coincident samples are treated as this far apart in the first coordinate. Any direction is a
    # valid subgradient there, and a non-zero one lets them separate.
    const double COINCIDENCE_OFFSET "1e-100"
    # Added to each squared distance, which keeps its reciprocal square root finite.
    const double MIN_SQUARE "1e-220"


cdef inline vec compute_geodesic(
    vec square, vec factor, SpaceKind kind, double radius, vec* slope
) noexcept nogil:
    """Return the distance d, and write the `slope` for which ∂d/∂xᵢ = slope·(xᵢ − xⱼ).

    For a factor s of the Poincaré ball, ∂d/∂(log s) = slope·square / 2.
    """
    cdef vec q, complement, inverse, root
    if kind == FLAT:
        slope[0] = vrsqrt(square)
        return square * slope[0]
    if kind == SPHERE:
        factor = splat(0.25)
    q = square * factor + MIN_SQUARE
    complement = get_complement(q, kind)
    inverse = vrsqrt(q * complement)
    root = q * complement * inverse
    if LANES < 8:  # `vrsqrt` has computed this, so the root need not wait for the division
        root = vsqrt(q * complement)
    slope[0] = factor * inverse * (2 * radius)
    if kind == SPHERE:
        return compute_half_angle(q, complement, root) * (2 * radius)
    return compute_log1p((q + root) * 2) * radius


cdef inline vec get_complement(vec q, SpaceKind kind) noexcept nogil:
    """cos² or cosh² of half the angle. It stays positive for antipodal samples."""
    if kind == SPHERE:
        return vmax(1 - q, splat(DBL_EPSILON / 4))
    return 1 + q


cdef inline vec compute_half_angle(vec sine_squared, vec cosine_squared, vec root) noexcept nogil:
    """Return the angle in [0, π/2] with these squares, where `root` is sine·cosine."""
    # Reflect at π/4, and subtract π/6 from angles above π/12. The tangent is smaller / root.
    cdef vec smaller = vmin(sine_squared, cosine_squared)
    cdef vec is_shifted = where_less(splat((2 - sqrt(3)) / 4), smaller, splat(1))
    cdef vec shift = is_shifted * sqrt(1.0 / 3)
    cdef vec tangent = (smaller - shift * root) / (root + shift * smaller)
    cdef vec angle = is_shifted * (M_PI / 6) + sum_odd_powers(tangent, -1, True)
    return angle + where_less(cosine_squared, sine_squared, M_PI / 2 - angle * 2)


cdef inline vec compute_log1p(vec z) noexcept nogil:
    """log(1 + z) = e·log 2 + 2·atanh((1 + z − 2ᵉ) / (1 + z + 2ᵉ)), for the nearest power 2ᵉ."""
    cdef vec power = clear_mantissa(z * M_SQRT2 + M_SQRT2)
    cdef vec ratio = (z + (1 - power)) / (z + (1 + power))
    return get_exponent(power) * M_LN2 + sum_odd_powers(ratio, 1, False) * 2


cdef inline vec sum_odd_powers(vec x, double sign, bint is_long) noexcept nogil:
    """9 or 12 terms of the Taylor series of atanh(x) or, with `sign` = −1, of atan(x).

    Both callers reach 1e-15. Groups of three terms shorten the chain of dependent operations.
    """
    cdef vec y = x * x * sign
    cdef vec y2 = y * y
    cdef vec y3 = y2 * y
    cdef vec total = sum_three_terms(y, y2, 13)
    if is_long:
        total += y3 * sum_three_terms(y, y2, 19)
    return x * (sum_three_terms(y, y2, 1) + y3 * sum_three_terms(y, y2, 7)) + x * y3 * y3 * total


cdef inline vec sum_three_terms(vec y, vec y2, double first) noexcept nogil:
    return y2 * (1 / (first + 4)) + (y * (1 / (first + 2)) + 1 / first)
