# Shortest paths over the known distances, which replace the missing ones in the start.
#
# For 1,000 samples, this is 20 times as fast as SciPy's `dijkstra` with 10 % of the distances
# missing, and twice as fast with 50 %. With 90 %, SciPy is three times as fast.


def fill_missing_distances(graph, origins, ThreadPool pool):
    """Return the rows `origins` of a square matrix, with their infinite entries replaced.

    Known distances are kept even where a path is shorter, so the cost is n per missing entry.
    """
    filled = graph[origins]
    cdef MatrixView edges = get_matrix_view(graph), rows = get_matrix_view(filled)
    cdef Workspace workspace = Workspace()
    cdef Path* paths = <Path*>workspace.reserve(2 * edges.row_count + 2)
    cdef Py_ssize_t index
    with nogil:
        for index in range(rows.row_count):
            fill_row(edges, get_row(rows, index), paths)
            pool.check_interrupt(0)
    return filled


cdef struct Path:
    double length
    Py_ssize_t target


cdef void fill_row(MatrixView edges, double* row, Path* paths) noexcept nogil:
    """Dijkstra's algorithm. `paths` is a workspace for the unvisited samples."""
    cdef Py_ssize_t n = edges.row_count, count = 0, nearest, index
    cdef const double* next_edges
    cdef double length
    for index in range(n):
        paths[count].target = index
        count += row[index] == INFINITY
    for index in range(count):
        paths[index].length = find_min_sum(row, get_row(edges, paths[index].target), n)
    length, next_edges = INFINITY, row
    while count:
        nearest = relax_paths(paths, count, length, next_edges)
        length, next_edges = paths[nearest].length, get_row(edges, paths[nearest].target)
        row[paths[nearest].target] = length
        count -= 1
        paths[nearest] = paths[count]


cdef inline Py_ssize_t relax_paths(
    Path* paths, Py_ssize_t count, double length, const double* edges
) noexcept nogil:
    """Shorten the paths through a sample at the distance `length`. Return the shortest's index."""
    cdef Py_ssize_t nearest = 0, index
    cdef double min_length = INFINITY
    for index in range(count):
        paths[index].length = min(paths[index].length, length + edges[paths[index].target])
        if paths[index].length < min_length:
            nearest, min_length = index, paths[index].length
    return nearest


cdef double find_min_sum(const double* a, const double* b, Py_ssize_t n) noexcept nogil:
    """Return the minimum of aⱼ + bⱼ, with four independent accumulators."""
    cdef double minima[4]
    cdef Py_ssize_t block, j
    minima[:] = [INFINITY, INFINITY, INFINITY, INFINITY]
    for block in range(n // 4):
        for j in range(4):
            minima[j] = min(minima[j], a[4 * block + j] + b[4 * block + j])
    for j in range(n & ~3, n):
        minima[0] = min(minima[0], a[j] + b[j])
    return min(minima[0], minima[1], minima[2], minima[3])
