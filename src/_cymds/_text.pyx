"""The tokenizer of delimited text, which converts numbers without a Python string per field.

A space as `delimiter` means any run of whitespace. Quotes follow RFC 4180. Only plain numbers are
converted. Any other cell is returned as unparsed: its index in `values`, its row, and its text.
"""

cimport cython
from cpython.conversion cimport PyOS_string_to_double
from cpython.mem cimport PyMem_Free
from cpython.unicode cimport (
    PyUnicode_Count, PyUnicode_FindChar, PyUnicode_Substring, PyUnicode_Tailmatch
)
from libc.math cimport NAN, frexp, isnan, ldexp
from libc.stdint cimport int64_t, uint64_t

cdef extern from "Python.h":
    Py_UCS4* PyUnicode_AsUCS4Copy(object text) except NULL

cdef enum:
    MAX_NUMBER_LENGTH = 63
    MAX_DIGIT_COUNT = 19  # Fits in 64 bits.
    MAX_POWER = 22  # 10 to this power is exact in float64.
    MANTISSA_BITS = 53
    MAX_EXPONENT = 1000
    CACHE_SIZE = 16384

cdef double[MAX_POWER + 1] POWERS_OF_TEN = [float(10 ** k) for k in tuple(range(MAX_POWER + 1))]
cdef int64_t[MAX_POWER + 1] POWERS_OF_FIVE = [5 ** k for k in tuple(range(MAX_POWER + 1))]


cdef struct Cursor:
    Py_UCS4* text
    Py_ssize_t length
    Py_UCS4 delimiter
    Py_ssize_t position  # Where the next field starts.
    Py_ssize_t start, stop  # The current field, without padding and enclosing quotes.
    Py_ssize_t closing_quote  # -1 unless the field has escaped quotes, or text after its quotes.


cdef inline Cursor open_cursor(str line, Py_UCS4 delimiter) except *:
    """The caller frees `text`."""
    return Cursor(PyUnicode_AsUCS4Copy(line), len(line), delimiter, 0, 0, 0, -1)


cdef inline bint is_space(Py_UCS4 character) noexcept:
    return not "!" <= character <= "~" and character.isspace()


cdef inline bint is_padding(Py_UCS4 character) noexcept:
    """A line break can only be quoted, and so belongs to the text."""
    return character == "\ufeff" or (is_space(character) and character not in "\r\n")


cdef inline bint advance_cursor(Cursor* cursor) noexcept:
    """Move to the next field, and return whether there is one."""
    cdef const Py_UCS4* text = cursor.text
    cdef Py_ssize_t start = cursor.position, end = cursor.length, stop, quote = -1
    cdef Py_UCS4 delimiter = cursor.delimiter
    cdef bint splits_at_whitespace = delimiter == " ", is_escaped = False
    while start < end and is_space(text[start]):
        if text[start] == delimiter and not splits_at_whitespace:
            break
        start += 1
    if start + splits_at_whitespace > end:
        return False
    stop = start
    if text[start] == '"':  # `text` ends in a null character.
        start = stop = start + 1
        while stop < end and (text[stop] != '"' or text[stop + 1] == '"'):
            is_escaped |= text[stop] == '"'
            stop += 1 + (text[stop] == '"')
        quote = stop
    if splits_at_whitespace:
        while stop < end and not is_space(text[stop]):
            stop += 1
    else:
        while stop < end and text[stop] != delimiter:
            stop += 1
    cursor.position = stop + 1
    while start < stop and is_padding(text[stop - 1]):
        stop -= 1
    if 0 <= quote == stop - 1 and not is_escaped:
        stop, quote = quote, -1
        while start < stop and is_padding(text[stop - 1]):
            stop -= 1
    while start < stop and is_padding(text[start]):
        start += 1
    cursor.start, cursor.stop, cursor.closing_quote = start, stop, quote
    return True


cdef inline str get_cell(str line, const Cursor* cursor):
    cdef Py_ssize_t quote = cursor.closing_quote
    if quote < 0:
        return PyUnicode_Substring(line, cursor.start, cursor.stop)
    return line[cursor.start:quote].replace('""', '"') + line[quote + 1:cursor.stop]


@cython.final
cdef class LabelIndex:
    """The distinct `labels` in order of first appearance."""

    cdef readonly list labels
    cdef dict indices
    cdef int[CACHE_SIZE] cache  # By hash, a likely index, which avoids a string for most fields.

    def __cinit__(self):
        self.labels, self.indices = [], {}

    cdef Py_ssize_t add_label(self, str label) except -1:
        cdef Py_ssize_t index = self.indices.setdefault(label, len(self.labels))
        if index == len(self.labels):
            self.labels.append(label)
        return index

    cdef Py_ssize_t add_field(self, str line, const Cursor* cursor) except -1:
        cdef uint64_t key = 0
        cdef Py_ssize_t position
        for position in range(cursor.start, cursor.stop):
            key = 31 * key + <uint64_t> cursor.text[position]
        cdef int* index = &self.cache[key % CACHE_SIZE]
        if not (
            index[0] < len(self.labels)
            and cursor.closing_quote < 0
            and len(<str> self.labels[index[0]]) == cursor.stop - cursor.start
            and PyUnicode_Tailmatch(line, self.labels[index[0]], cursor.start, cursor.stop, -1)
        ):
            index[0] = self.add_label(get_cell(line, cursor))
        return index[0]


cdef inline double divide_by_power_of_ten(uint64_t digits, int power) noexcept:
    """Return the correctly rounded quotient, or NaN if it needs more than 64-bit arithmetic."""
    cdef double estimate = <double> digits / POWERS_OF_TEN[power]
    if not digits >> MANTISSA_BITS:
        return estimate
    # The estimate is within 1.5 ulp, so its remainder is small, and exact modulo 2**64.
    cdef int exponent
    cdef double mantissa = frexp(estimate, &exponent) * (<uint64_t> 1 << MANTISSA_BITS)
    cdef int shift = MANTISSA_BITS - exponent - power
    if shift < 0:
        return NAN
    cdef int64_t divisor = POWERS_OF_FIVE[power]
    cdef int64_t remainder = <int64_t> ((digits << shift) - <uint64_t> mantissa * divisor)
    return ldexp(mantissa + <double> remainder / divisor, exponent - MANTISSA_BITS)


cdef inline const Py_UCS4* scan_digits(const Py_UCS4* text, uint64_t* digits) noexcept:
    """Append the digits at `text` to `digits`, modulo 2**64, and return their end."""
    cdef uint64_t number = digits[0]
    while "0" <= text[0] <= "9":
        number = 10 * number + (<uint64_t> text[0] - ord("0"))
        text += 1
    digits[0] = number
    return text


cdef inline Py_ssize_t scan_number(const Py_UCS4* text, Py_UCS4 decimal, double* value) noexcept:
    """Convert the number at the start of `text`, and return its length; -1 if there is none."""
    cdef const Py_UCS4* start = text + (text[0] in "+-")
    cdef uint64_t digits = 0, exponent = 0
    cdef const Py_UCS4* end = scan_digits(start, &digits)
    cdef const Py_UCS4* mark = end
    cdef Py_ssize_t digit_count = end - start, power = 0
    if mark[0] == decimal:
        end = scan_digits(mark + 1, &digits)
        power = end - mark - 1
        digit_count += power
    if not digit_count:
        return -1
    if end[0] in "eE" and "0" <= end[1 + (end[1] in "+-")] <= "9":
        mark = end + 1
        end = scan_digits(mark + (mark[0] in "+-"), &exponent)
        exponent = exponent if end - mark <= 4 else MAX_EXPONENT
        power += <Py_ssize_t> exponent if mark[0] == "-" else -<Py_ssize_t> exponent
    if end - text > MAX_NUMBER_LENGTH:
        return -1
    while digit_count > MAX_DIGIT_COUNT and (start[0] == "0" or start[0] == decimal):
        digit_count -= start[0] == "0"
        start += 1
    value[0] = NAN
    if digit_count <= MAX_DIGIT_COUNT and 0 <= power <= MAX_POWER:
        value[0] = divide_by_power_of_ten(digits, power) * (-1 if text[0] == "-" else 1)
    if isnan(value[0]):
        value[0] = convert_with_python(text, end - text, decimal)
    return end - text


cdef double convert_with_python(const Py_UCS4* text, Py_ssize_t length, Py_UCS4 decimal) noexcept:
    """`text` is a valid number, so this cannot fail."""
    cdef char ascii_text[MAX_NUMBER_LENGTH + 1]
    cdef Py_ssize_t index
    for index in range(length):
        ascii_text[index] = <char> ("." if text[index] == decimal else text[index])
    ascii_text[length] = 0
    return PyOS_string_to_double(ascii_text, NULL, NULL)


cdef inline bint advance_over_number(Cursor* cursor, Py_UCS4 decimal, double* value) noexcept:
    """Convert the next field in one pass if it is a bare number, and return whether it is."""
    if cursor.position >= cursor.length:
        return False
    cdef Py_ssize_t length = scan_number(cursor.text + cursor.position, decimal, value)
    cdef Py_ssize_t stop = cursor.position + length
    if length < 0 or (stop < cursor.length and cursor.text[stop] != cursor.delimiter):
        return False
    cursor.position = stop + 1
    return True


def split_block(str block not None):
    """Return the lines of `block`, the indices of those that may be empty rows or comments, and
    whether any line has an odd number of quotes.
    """
    cdef list lines = [], candidates = []
    cdef Py_ssize_t start = 0, stop, index, end = len(block)
    cdef bint has_quotes = '"' in block, has_open_quote = False
    while start < end:
        stop = PyUnicode_FindChar(block, "\n", start, end, 1)
        stop = end if stop < 0 else stop
        index = start
        while index < stop and (is_space(block[index]) or block[index] in ',;|"'):
            index += 1
        if index == stop or block[index] == "#":
            candidates.append(len(lines))
        lines.append(PyUnicode_Substring(block, start, stop))
        if has_quotes:
            has_open_quote |= PyUnicode_Count(block, '"', start, stop) % 2
        start = stop + 1
    return lines, candidates, has_open_quote


def split_line(str line not None, Py_UCS4 delimiter, Py_ssize_t max_count=-1):
    """Return the cells of `line`, without quotes and padding."""
    cdef list cells = []
    cdef Cursor cursor = open_cursor(line, delimiter)
    try:
        while len(cells) != max_count and advance_cursor(&cursor):
            cells.append(get_cell(line, &cursor))
    finally:
        PyMem_Free(cursor.text)
    return cells


def parse_cells(list cells not None, Py_UCS4 decimal, missing, double[::1] values):
    """Write a number for each cell, and NaN for those in `missing`. Return the unparsed cells."""
    cdef list unparsed = []
    cdef Py_ssize_t index, length
    cdef Py_UCS4* text
    if len(values) != len(cells):
        raise ValueError("values must have one entry per cell")
    for index, cell in enumerate(cells):
        text = PyUnicode_AsUCS4Copy(<str?> cell)
        length = scan_number(text, decimal, &values[index])
        PyMem_Free(text)
        if length != len(<str> cell):
            values[index] = NAN
            if cell not in missing:
                unparsed.append((index, index, cell))
    return unparsed


def parse_lines(
    list lines not None,
    Py_UCS4 delimiter,
    Py_UCS4 decimal,
    missing,
    bytes roles not None,
    LabelIndex label_index,
    double[::1] values,
    Py_ssize_t[:, ::1] counts,
):
    """Parse field k of each line by ``roles[k]``, of which the last applies to all further fields.

    Role "n" appends a number to `values`, "t" appends a text cell, and "-" skips the field.
    Role "l" appends the index of a label in `label_index` to `values`, and role "p" is a prefix of
    the next label. Each row of `counts` receives the number of fields, with and without trailing
    empty ones. Return the number of values, the text cells, and the unparsed cells.
    """
    cdef list cells = [], unparsed = []
    cdef const char* role_codes = roles
    cdef Py_ssize_t row, width, length, size, value_count = 0, last_role = len(roles) - 1
    cdef bint is_delimiter_numeric = delimiter == decimal or delimiter in "0123456789+-eE"
    cdef Cursor cursor
    cdef char role
    cdef double* value
    cdef str line, cell, prefix = None
    if last_role < 0 or counts.shape[0] != len(lines) or counts.shape[1] != 2:
        raise ValueError("roles is empty, or counts does not have one row per line")
    if label_index is None and b"l" in roles:
        raise ValueError("a label needs label_index")
    for row, line in enumerate(lines):
        if value_count + len(line) >= values.shape[0]:
            raise ValueError("values must have one entry per character and line")
        cursor = open_cursor(line, delimiter)
        width = length = 0
        try:
            while True:
                role, value = role_codes[min(width, last_role)], &values[0] + value_count
                if (
                    role == b"n"
                    and not is_delimiter_numeric
                    and advance_over_number(&cursor, decimal, value)
                ):
                    length = width = width + 1
                    value_count += 1
                    continue
                if not advance_cursor(&cursor):
                    break
                width += 1
                size = cursor.stop - cursor.start
                length = width if size else length
                if role == b"t":
                    cells.append(get_cell(line, &cursor))
                elif role == b"p":
                    prefix = get_cell(line, &cursor) + " "
                elif role == b"l":
                    if prefix is None:
                        value[0] = label_index.add_field(line, &cursor)
                    else:
                        value[0] = label_index.add_label(prefix + get_cell(line, &cursor))
                    value_count += 1
                elif role == b"n":
                    cursor.text[cursor.stop] = 0  # The delimiter might continue the number.
                    if scan_number(cursor.text + cursor.start, decimal, value) != size:
                        value[0] = NAN
                        if size and (cell := get_cell(line, &cursor)) not in missing:
                            unparsed.append((value_count, row, cell))
                    value_count += 1
        finally:
            PyMem_Free(cursor.text)
        counts[row, 0], counts[row, 1] = width, length
    return value_count, cells, unparsed
