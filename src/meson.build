libm = cc.find_library('m', required: false)

cython_args = [
  '-3', '-I', meson.current_source_dir(),
  '-X', 'wraparound=False,cdivision=True,cpow=True,auto_pickle=False,binding=False',
  '-X', 'freethreading_compatible=True',
  '-X', 'boundscheck=@0@'.format(get_option('debug')),
]
# No -ffast-math: NaN must survive to be reported. These two allow FMA and a vectorised sqrt.
c_args = ['-ffp-contract=fast', '-fno-math-errno']

if not get_option('debug')
  c_args += ['-DCYTHON_WITHOUT_ASSERTIONS']
endif

modules = ['_runtime', '_sources', '_reductions', '_linalg', '_classical', '_pca', '_stress', '_statistics', '_text']

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mpopcnt']
  avx512 = ['-mavx512f', '-mavx512dq', '-mavx512vl', '-mavx512bw', '-mprefer-vector-width=512']
  instruction_sets += {'avx2': avx2, 'avx512': avx2 + avx512}
endif
# The kernels rely on inlining and full unrolling to keep their small arrays in registers.
kernel_args = ['-DCYTHON_INLINE=inline __attribute__((always_inline))']
kernel_args += cc.get_supported_arguments('--param=max-completely-peeled-insns=2000')

link_args = []
if host_machine.system() == 'windows'
  # Python does not search PATH for the DLLs of the compiler's runtime.
  link_args += ['-static']
  if cc.get_id() == 'gcc'
    # GCC spills AVX registers with aligned moves to a stack aligned to 16 bytes (GCC bug 54412).
    kernel_args += ['-Wa,-muse-unaligned-vector-move']
  endif
endif

# Each extension is [package directory, module name, source file, extra C arguments].
extensions = []
foreach name, flags : instruction_sets
  extensions += [['_cymds/kernels', name, 'loops', kernel_args + flags]]
endforeach
foreach name : modules
  extensions += [['_cymds', name, name, []]]
endforeach

foreach extension : extensions
  package = extension[0]
  name = extension[1]
  py.extension_module(
    name, package / extension[2] + '.pyx',
    cython_args: cython_args + ['--module-name', package.replace('/', '.') + '.' + name],
    c_args: c_args + extension[3],
    link_args: link_args,
    include_directories: '_cymds',
    dependencies: libm,
    subdir: package,
    install: true,
  )
endforeach
