# Points in remote bands of rows. Each pass is a request that is run on every band.

cdef class CallbackPoints(PointReduction):
    """Delegates the passes to a Python object; see `BandCallbacks` in the type stub.

    `pivot_rows` are the first, middle and last row, from which the origin is chosen.
    """

    cdef object callbacks, sums

    def __init__(self, callbacks, Py_ssize_t n_samples, pivot_rows, ThreadPool pool):
        PointReduction.__init__(self, pivot_rows, pool)
        self.callbacks, self.n_samples = callbacks, n_samples

    cdef int project(self, MatrixView components, MatrixView out) except -1 nogil:
        cdef MatrixView scores
        cdef Py_ssize_t i
        self.pass_count += 1
        self.products.row_count = 0
        with gil:
            array = self.callbacks.concatenate(_project_band, self.make_request(components))
            scores = get_matrix_view(array)
            for i in range(self.n_samples):
                memcpy(get_row(out, i), get_row(scores, i), scores.stride * sizeof(double))
        return 0

    cdef double compute_spread(self) except -1 nogil:
        with gil:
            request = self.make_request(MatrixView(NULL, 0, 0))
            return self.callbacks.concatenate(_compute_band_spread, request).max()

    cdef double* reduce(
        self, PointOperation operation, MatrixView vectors, Py_ssize_t sum_count
    ) except NULL nogil:
        self.pass_count += 1
        with gil:
            request = self.make_request(vectors)
            request.update(
                operation=operation, sum_count=sum_count, product_count=self.products.row_count
            )
            weights = None
            if self.weights != NULL:
                weights = copy_to_array(MatrixView(<double*>self.weights, 1, 0), self.n_samples)[0]
            self.sums = self.callbacks.sum(_reduce_band, request, weights)
            return get_float64_pointer(self.sums)

    cdef dict make_request(self, MatrixView vectors):
        return {
            "origin": copy_to_array(MatrixView(self.origin, 1, 0), self.stride),
            "mean": copy_to_array(MatrixView(self.mean, 1, 0), self.stride),
            "scale": self.scale,
            "deflated": copy_to_array(self.deflated, self.stride),
            "vectors": copy_to_array(vectors, self.stride),
        }


def _reduce_band(table, request, weights):
    cdef PointReduction points = load_band(table, request)
    cdef MatrixView vectors = get_matrix_view(request["vectors"])
    cdef PointOperation operation = request["operation"]
    cdef Py_ssize_t sum_count = request["sum_count"]
    cdef double* sums
    points.products.row_count = request["product_count"]
    points.weights = NULL if weights is None else get_float64_pointer(weights)
    with nogil:
        sums = points.reduce(operation, vectors, sum_count)
    return copy_to_array(MatrixView(sums, 1, 0), sum_count)[0]


def _project_band(table, request):
    cdef PointReduction points = load_band(table, request)
    cdef MatrixView components = get_matrix_view(request["vectors"])
    scores = np.empty((points.n_samples, components.row_count))
    cdef MatrixView out = get_matrix_view(scores)
    with nogil:
        points.project(components, out)
    return scores


def _compute_band_spread(table, request):
    return [load_band(table, request).compute_spread()]


cdef PointReduction load_band(table, request):
    """The result is valid while the caller keeps the request alive."""
    cdef PointReduction points = PointReduction(table, ThreadPool(1))
    points.select_item(0)
    copy_from_array(MatrixView(points.origin, 1, 0), points.stride, request["origin"])
    copy_from_array(MatrixView(points.mean, 1, 0), points.stride, request["mean"])
    points.scale, points.deflated = request["scale"], get_matrix_view(request["deflated"])
    return points
