"""Check an installed cymds using only its run-time dependencies: `python tests/installed.py`."""

import os
import subprocess
import sys
import sysconfig
from importlib.metadata import distribution

import numpy as np
import scipy
from scipy.spatial.distance import pdist, squareform

import mds
from _cymds import INSTRUCTION_SET, SUPPORTED_INSTRUCTION_SETS

package = distribution("cymds")
assert package.locate_file("mds/__init__.py").samefile(mds.__file__)
# pip records no hash for the bytecode that it compiles itself.
packaged_files = [file for file in package.files if file.hash]
assert {"mds/py.typed", "_cymds/py.typed"} <= set(map(str, packaged_files))
assert [file for file in packaged_files if file.parts[0] == "_cymds" and file.suffix == ".pyi"]
assert not [file for file in packaged_files if file.suffix in (".pyc", ".pyx", ".a")]

table = np.random.default_rng(0).standard_normal((400, 8)) * 0.75 ** np.arange(8)
condensed = pdist(table, "cityblock")
matrix = squareform(condensed)
centering = np.eye(400) - 1 / 400
values, vectors = np.linalg.eigh(-0.5 * centering @ matrix**2 @ centering)
expected = pdist(vectors[:, -2:] * np.sqrt(values[-2:]))

for coordinates in (
    mds.classical(matrix, solver="syevr").coordinates,
    mds.classical(matrix, solver="lanczos").coordinates,
    mds.classical(condensed).transform(matrix),
    mds.classical(table, metric="cityblock").coordinates,
    mds.classical_batch([matrix, matrix]).coordinates[1],
):
    np.testing.assert_allclose(pdist(coordinates), expected, atol=1e-5)
assert mds.smacof(pdist(table[:30, :2])).stress < 1e-6
assert sys._is_gil_enabled() != bool(sysconfig.get_config_var("Py_GIL_DISABLED"))

print(
    f"cymds {package.version} passed on {INSTRUCTION_SET}, "
    f"with NumPy {np.__version__} and SciPy {scipy.__version__}"
)
if "MDS_SIMD" not in os.environ:
    for name in set(SUPPORTED_INSTRUCTION_SETS) - {INSTRUCTION_SET}:
        subprocess.run([sys.executable, __file__], env=os.environ | {"MDS_SIMD": name}, check=True)
