package recorder

import (
	"debug/elf"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
)

// isLocalCall matches the functions that neither move data between processes nor wait for one.
// A function that a library exports must match it, or be in the table.
var isLocalCall = regexp.MustCompile(`^MPIX?_(` + strings.Join([]string{
	// Whole families that only build or inspect objects.
	`(Type|Group|Info|Op|Errhandler|Error|Status|Attr|Keyval|Aint|Abi|T|Grequest|Async|Query)_\w+`,
	`(Add|Remove|Delete)_error_\w+`,
	`\w+_(c2f|f2c|toint|fromint)`,
	`\w+_(create|get|set|call)_errhandler(_x)?`,
	`\w+_(create_keyval|free_keyval|get_attr|set_attr|delete_attr|get_name|set_name|get_info|get_group|attach_buffer)`,
	`(Pack|Unpack)(_external)?(_size)?`,
	`Get_(address|count|elements|elements_x|version|library_version|processor_name|hw_resource_info)`,
	`Comm_(rank|size|group|compare|test_inter|remote_size|remote_group|get_parent)`,
	`Cart_(coords|get|map|rank|shift)|Cartdim_get|Dims_create|Topo_test`,
	`Graph_(get|map|neighbors|neighbors_count)|Graphdims_get|Dist_graph_neighbors(_count)?`,
	`File_get_(amode|atomicity|byte_offset|position|type_extent|view)|Register_datarep`,
	`Session_(get_nth_pset|get_num_psets|get_pset_info|set_info)`,
	`Address|Alloc_mem|Free_mem|Buffer_attach|Close_port|Reduce_local|Win_shared_query`,
	`Initialized|Finalized|Is_thread_main|Test_cancelled|Wtime|Wtick`,
	// Extensions.
	`Comm_(ack_failed|failure_ack|failure_get_acked|get_failed|is_revoked|get_stream|test_threadcomm)`,
	`Stream_(create|free)|(Start|Stop)_progress_thread|Request_is_complete|Win_(set_notify|get_notify_request)`,
}, "|") + `)(_c)?$`)

// exported returns the MPI functions that the shared library or program at path defines.
func exported(t *testing.T, path string) map[string]bool {
	file, err := elf.Open(path)
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	symbols, err := file.DynamicSymbols()
	require.NoError(t, err)
	names := map[string]bool{}
	function := regexp.MustCompile(`^P?MPIX?_[A-Z][a-z_]`)
	for _, symbol := range symbols {
		if symbol.Section != elf.SHN_UNDEF && elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && function.MatchString(symbol.Name) {
			names[symbol.Name] = true
		}
	}
	return names
}

// withMPI passes C source to an MPI's compiler, and returns its output.
func withMPI(t *testing.T, mpicc, source string, args ...string) []byte {
	const includes = `#define _GNU_SOURCE
		#include <mpi.h>
		#if __has_include(<mpi-ext.h>) && defined OPEN_MPI
		#include <mpi-ext.h>
		#endif
		#include <dlfcn.h>
		#include <stdio.h>
		`
	path := filepath.Join(t.TempDir(), "source.c")
	require.NoError(t, os.WriteFile(path, []byte(includes+source), 0o600))
	var complaints strings.Builder
	cmd := exec.Command(mpicc, append([]string{path}, args...)...)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	require.NoError(t, err, &complaints)
	return out
}

// runWithMPI builds a program with an MPI's compiler, runs it under a preload, and returns its output.
func runWithMPI(t *testing.T, mpicc, source, preload string, args ...string) string {
	program := filepath.Join(t.TempDir(), "program")
	withMPI(t, mpicc, source, "-o", program, "-ldl")
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "LD_PRELOAD="+preload)
	out, err := cmd.Output()
	require.NoError(t, err)
	return string(out)
}

// prototypes returns the parameters of each function in a preprocessed header, as "type name".
func prototypes(header []byte) map[string][]string {
	all := map[string][]string{}
	for _, match := range regexp.MustCompile(`\bint\s+(MPIX?_\w+)\s*\(([^)]*)\)`).FindAllStringSubmatch(string(header), -1) {
		all[match[1]] = nil
		if list := strings.Join(strings.Fields(match[2]), " "); list != "void" {
			all[match[1]] = strings.Split(list, ",")
		}
	}
	return all
}

var parameter = regexp.MustCompile(`^\s*(.*?[\s*])\s*(\w+)\s*(\[\])?\s*$`)

// spellings are the names that headers give to the table's parameters. With the types,
// they tell a send count from a receive count, and a destination from a tag.
var spellings = map[string]string{
	"sendbuf": "sendbuf", "sendcount": "(send|origin_)?count", "recvcount": "(recv|origin_|result_)count",
	"variable": "(origin|result|compare)_addr", "disp": "target_disp",
	"sendcounts": "sendcounts", "recvcounts": "recvcounts", "partcount": "count",
	"sendtype": "sendtype|(origin_)?datatype", "recvtype": "recvtype|datatype", "sendtypes": "sendtypes", "recvtypes": "recvtypes",
	"n": "(in)?count|partitions|level", "dest": "dest|target_rank", "tag": "tag", "root": "root", "op": "op", "comm": "comm",
	"request": "request|array_of_requests", "newrequest": "request|req", "source": "source|dest", "flag": "flag|outcount", "session": "session",
}

func TestTableAgreesWithLibrary(t *testing.T) {
	recorder, err := Build(testenv.Tool(t, "cc"), t.TempDir(), "-Wall", "-Werror")
	require.NoError(t, err)
	shell := exec.Command("/bin/sh", "-c", "cat /proc/$$/maps")
	shell.Env = append(os.Environ(), "LD_PRELOAD="+recorder, "LD_BIND_NOW=1")
	loaded, err := shell.Output()
	require.NoError(t, err)
	assert.NotContains(t, string(loaded), "libmpi", "launchers and shells must not get an MPI with the recorder")

	agrees := func(t *testing.T, m testenv.MPI) {
		assertAgrees(t, m.Tool(t, "mpicc"), recorder)
		if standard, ok := m.StandardABI(t); ok {
			assertAgrees(t, standard.Tool(t, "mpicc"), recorder)
		}
	}
	testenv.EachMPI(t, agrees)
	if os.Getenv("OUTLIERPROBE_LAUNCHERS") != "" {
		testenv.EachInstallation(t, agrees)
	}
}

func assertAgrees(t *testing.T, mpicc, recorder string) {
	wrapped := exported(t, recorder)
	library := exported(t, runWithMPI(t, mpicc, `int main(void) {
			int up; Dl_info info; MPI_Initialized(&up); dladdr(dlsym(RTLD_NEXT, "PMPI_Init"), &info); fputs(info.dli_fname, stdout); }`, ""))
	require.Greater(t, len(library), 700)
	for name := range library {
		isLocal := isLocalCall.MatchString(strings.TrimPrefix(name, "P"))
		assert.NotEqual(t, isLocal, wrapped[name], "%s must be either wrapped or known to be local", name)
	}
	assertWithdrawn(t, mpicc, recorder, wrapped, library)
	assertConstants(t, mpicc)

	declared := prototypes(withMPI(t, mpicc, "", "-E"))
	for _, f := range functions() {
		params, isDeclared := declared[f.name]
		if !isDeclared || f.name == "MPI_Pcontrol" { // which is variadic
			continue
		}
		if !assert.Len(t, params, len(f.arguments), f.name) {
			continue
		}
		for i, param := range params {
			assert.NotRegexp(t, `^\s*(double|float|MPI_Status) \w+$`, param, "%s: it does not travel as one word", f.name)
			if want := f.arguments[i]; want != "_" {
				parts := parameter.FindStringSubmatch(param)
				require.NotNil(t, parts, param)
				plain := strings.NewReplacer(" ", "", "const", "", "[]", "*")
				assert.Equal(t, plain.Replace(f.typeOf(want)), plain.Replace(parts[1]+parts[3]), "%s: %s", f.name, param)
				assert.Regexp(t, "^("+spellings[want]+")$", parts[2], "%s: %s", f.name, want)
			}
		}
	}
}

// assertWithdrawn checks that a program finds the same functions under the recorder as without it.
func assertWithdrawn(t *testing.T, mpicc, recorder string, wrapped, library map[string]bool) {
	const source = `int PMPI_Wait_c(void) __attribute__((weak)); // which is wrapped, but in no library
		int main(int argc, char **argv) {
			int up;
			MPI_Initialized(&up);
			if (PMPI_Wait_c) puts("weak");
			while (*++argv) if (dlsym(RTLD_DEFAULT, *argv)) puts(*argv);
		}`
	require.True(t, wrapped["PMPI_Wait_c"])
	names := slices.Sorted(maps.Keys(wrapped))
	found := strings.Fields(runWithMPI(t, mpicc, source, recorder, names...))
	assert.Equal(t, slices.DeleteFunc(names, func(name string) bool { return !library[name] }), found)
}

// assertConstants checks each constant of abi.h against the library's mpi.h.
func assertConstants(t *testing.T, mpicc string) {
	header, err := fs.ReadFile(sources, "abi.h")
	require.NoError(t, err)
	var ours, theirs strings.Builder
	constants := regexp.MustCompile(`#define (MPI_\w+)|(MPI_SUCCESS|MPI_UNDEFINED) =`).FindAllStringSubmatch(string(header), -1)
	require.Greater(t, len(constants), 10)
	for _, match := range constants {
		fmt.Fprintf(&ours, "long our_%[1]s(void) { abi_bind(); return (long)%[1]s; }\n", match[1]+match[2])
		fmt.Fprintf(&theirs, "long our_%[1]s(void); if (our_%[1]s() != (long)%[1]s) puts(%[1]q);\n", match[1]+match[2])
	}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, sources))
	source := "#include \"abi.c\"\n#include \"library.c\"\nstruct header *header;\n" + ours.String()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ours.c"), []byte(source), 0o600))
	program := filepath.Join(dir, "compare")
	withMPI(t, mpicc, "int main(void) { int up; MPI_Initialized(&up);\n"+theirs.String()+"}", filepath.Join(dir, "ours.c"), "-o", program, "-ldl")
	differing, err := exec.Command(program).Output()
	require.NoError(t, err)
	assert.Empty(t, string(differing))
}
