package symbols

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
)

func run(t testing.TB, program string, args ...string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		testenv.Missing(t, "Linux")
	}
	out, err := exec.Command(testenv.Tool(t, program), args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

// asItIs identifies a file as the recorder would now.
func asItIs(t testing.TB, path string) File {
	code, info := openELF(path)
	require.NotNil(t, code)
	defer func() { require.NoError(t, code.Close()) }()
	return File{Path: path, BuildID: buildID(code), Size: info.Size(), ModifiedUnixNanos: info.ModTime().UnixNano()}
}

// buildShapes returns the addresses of an exported method and of a static function.
func buildShapes(t testing.TB, path string, flags ...string) (method, static Address) {
	run(t, "g++", append([]string{"-o", path, "-rdynamic", "-DVERSION=1", "-w", "testdata/shapes.cpp"}, flags...)...)
	method.File, static.File = asItIs(t, path), asItIs(t, path)
	_, err := fmt.Sscan(run(t, path), &method.Offset, &static.Offset)
	require.NoError(t, err)
	return method, static
}

func resolve(a Address) (Function, string) {
	var r Resolver
	defer r.Close()
	line := r.Line(a)
	if line == (Line{}) {
		return r.Function(a), ""
	}
	return r.Function(a), fmt.Sprintf("%s:%d", filepath.Base(line.File), line.Number)
}

func TestNamesAndLines(t *testing.T) {
	const area = "geometry::Circle::area(int)"
	for name, c := range map[string]struct {
		flags        []string
		static, line string
	}{
		"debug information":    {[]string{"-g"}, "hidden(int)", "shapes.cpp:8"},
		"optimized":            {[]string{"-g", "-O2"}, "hidden(int)", "shapes.cpp:8"},
		"compressed DWARF 4":   {[]string{"-gdwarf-4", "-gz"}, "hidden(int)", "shapes.cpp:8"},
		"at a fixed address":   {[]string{"-no-pie"}, "hidden(int)", ""},
		"without a build id":   {[]string{"-Wl,--build-id=none"}, "hidden(int)", ""},
		"stripped, no guesses": {[]string{"-s"}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			method, static := buildShapes(t, filepath.Join(t.TempDir(), "shapes"), c.flags...)
			function, line := resolve(method)
			assert.Equal(t, Function{Name: area, Library: "shapes"}, function)
			assert.Equal(t, c.line, line)
			function, _ = resolve(static)
			assert.Equal(t, Function{Name: c.static, Library: "shapes"}, function)
		})
	}
}

func TestSeparateDebugFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shapes")
	_, static := buildShapes(t, path, "-g", "-Wl,--build-id")
	run(t, "objcopy", "--only-keep-debug", path, path+".debug")
	run(t, "objcopy", "--strip-all", "--add-gnu-debuglink="+path+".debug", path)
	function, line := resolve(static)
	assert.Equal(t, "hidden(int)", function.Name)
	assert.Equal(t, "shapes.cpp:11", line)

	buildShapes(t, path+".debug", "-g", "-Wl,--build-id", "-DVERSION=2")
	function, line = resolve(static)
	assert.Equal(t, Function{Library: "shapes"}, function, "the debug file is another build's")
	assert.Empty(t, line)
}

func TestNothingIsTakenFromAChangedFile(t *testing.T) {
	for _, id := range []string{"-Wl,--build-id", "-Wl,--build-id=none"} {
		path := filepath.Join(t.TempDir(), "shapes")
		method, _ := buildShapes(t, path, "-g", id)
		buildShapes(t, path, "-g", id, "-DVERSION=2")
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(time.Minute)))
		for range 2 {
			function, line := resolve(method)
			assert.Equal(t, Function{Library: "shapes", Changed: true}, function, id)
			assert.Empty(t, line)
			require.NoError(t, os.RemoveAll(path))
		}
	}
}

func TestStrippedGo(t *testing.T) {
	testenv.Tool(t, "gcc")
	path := filepath.Join(t.TempDir(), "gopher")
	run(t, "go", "build", "-o", path, "-ldflags=-s -w", "./testdata/gopher")
	dig := Address{File: asItIs(t, path)}
	_, err := fmt.Sscan(run(t, path), &dig.Offset)
	require.NoError(t, err)
	function, line := resolve(dig)
	assert.Equal(t, "main.dig", function.Name)
	assert.Equal(t, "main.go:10", line)
}

func TestReadableName(t *testing.T) {
	for symbol, want := range map[string]string{
		"_ZN9LAMMPS_NS9PairLJCut7computeEii":     "LAMMPS_NS::PairLJCut::compute(int, int)",
		"_ZN4mesh6refineEv._omp_fn.0":            "mesh::refine()",
		"smooth.constprop.0.isra.0":              "smooth",
		"__heat_solver_MOD_relax_grid":           "heat_solver::relax_grid",
		"__heat_solver_MOD_relax_grid._omp_fn.1": "heat_solver::relax_grid",
		"heat_solver_mp_relax_grid_":             "heat_solver::relax_grid",
		"_QMheat_solverPrelax_grid":              "heat_solver::relax_grid",
		"dgemm_":                                 "dgemm",
		"MAIN__":                                 "the main program",
		"__memmove_avx_unaligned_erms":           "memmove",
		"_Znot a name":                           "_Znot a name",
		"_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
	} {
		assert.Equal(t, want, readableName(symbol))
	}
}

func TestKindsOfFile(t *testing.T) {
	for path, language := range map[string]string{
		"/usr/bin/python3.11": "Python", "/opt/lib/libpython3.13t.so.1.0": "Python", "/usr/lib/R/lib/libR.so": "R",
		"/site/numpy/_multiarray_umath.cpython-311-x86_64-linux-gnu.so": "", "/home/python/solver": "", "": "",
	} {
		assert.Equal(t, language, File{Path: path}.Interprets(), path)
	}
	assert.True(t, File{Path: "/usr/lib/libgomp.so.1.0.0"}.IsOpenMPRuntime())
	assert.False(t, File{Path: "/usr/lib/libompitrace.so"}.IsOpenMPRuntime())
}

func FuzzResolver(f *testing.F) {
	path := filepath.Join(f.TempDir(), "shapes")
	method, _ := buildShapes(f, path, "-g", "-Wl,--build-id")
	program, err := os.ReadFile(path)
	require.NoError(f, err)
	f.Add(uint16(0), []byte{})
	f.Add(uint16(40), []byte{0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, at uint16, damage []byte) {
		damaged := append([]byte(nil), program...)
		copy(damaged[int(at)%len(damaged):], damage)
		require.NoError(t, os.WriteFile(path, damaged, 0o600))
		function, _ := resolve(method)
		assert.Equal(t, "shapes", function.Library)
		assert.False(t, function.Changed && function.Name != "")
	})
}
