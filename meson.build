project(
  'cymds', 'c', 'cython',
  meson_version: '>=1.10',
  default_options: ['buildtype=release', 'c_std=gnu11'],
)

cc = meson.get_compiler('c')
if cc.get_argument_syntax() != 'gcc'
  error(
    'The kernels use the vector extensions of GCC and Clang, but the compiler is ' + cc.get_id() +
    '. On Windows, put the gcc of MinGW-w64 on PATH and set CC=gcc; see docs/building.md.',
  )
endif

py = import('python').find_installation(pure: false)

# Bytecode and Cython sources are not installed.
list_excluded = '''
import pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*"):
    if path.suffix not in (".py", ".pyi", ".typed"):
        print(path.relative_to(sys.argv[1]).as_posix())
'''
foreach package : ['mds', 'src/_cymds']
  excluded = run_command(py, '-c', list_excluded, package, check: true).stdout().splitlines()
  install_subdir(package, install_dir: py.get_install_dir(), exclude_files: excluded)
endforeach
subdir('src')
