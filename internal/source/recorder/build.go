// Package recorder builds the library that is preloaded into an MPI program's ranks to count its calls.
//
// The library is C, since MPI's profiling interface is, and since a Go runtime has no place in
// someone else's ranks. It needs no mpi.h, and one build serves every MPI: see c/abi.h. A release
// embeds it ready-made. Any other build embeds only the source, and compiles that on first use, with
// wrappers generated from the table in calls.go. Package counters reads what it writes.
package recorder

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The Go files are those that the wrappers come from. They are quicker to hash than the wrappers are to generate.
//
//go:embed c calls.go generate.go
var embedded embed.FS

// sources holds the C files. The folder is a constant that is embedded above, so Sub cannot fail.
var sources, _ = fs.Sub(embedded, "c")

// builtName is the library that Build makes, and that scripts/release adds to the sources.
const builtName = "recorder.so"

// --as-needed drops the MPI library that a compiler wrapper adds. c/exports.c counts symbols by the older hash table.
var compileFlags = []string{"-std=gnu11", "-O2", "-fPIC", "-shared", "-pthread", "-Wl,--as-needed", "-Wl,--hash-style=both"}

// errNoCompiler is the error of a build that has no ready-made recorder, on a host without a compiler.
var errNoCompiler = errors.New("this outlierprobe compiles its recorder on first use, and there is no C compiler: " +
	"use a release archive, which needs none, or run it once on a host that has one and shares your cache folder")

// IsReadyMade says whether this program carries the recorder, and so needs no compiler.
func IsReadyMade() bool {
	_, err := fs.Stat(sources, builtName)
	return err == nil
}

// Compiler returns the path of the named C compiler or, for "", of any.
func Compiler(named string) (string, error) {
	// On a Cray, cc is a wrapper that links much else.
	names := []string{"gcc", "clang", "cc", cmp.Or(os.Getenv("CC"), "mpicc")}
	if named != "" {
		names = []string{named}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", errNoCompiler
}

// Build makes the recorder in the empty folder dir, with the compiler that Compiler finds, and returns the library's path.
func Build(compiler, dir string, moreFlags ...string) (string, error) {
	library := filepath.Join(dir, builtName)
	if err := os.CopyFS(dir, sources); err != nil || IsReadyMade() {
		return library, err
	}
	compiler, err := Compiler(compiler)
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, "wrappers.c"), wrappers(functions()), 0o600); err != nil {
		return "", err
	}
	units, err := fs.Glob(os.DirFS(dir), "*.c")
	if err != nil {
		return "", err
	}
	// One unit, so that the compiler can inline across files.
	var whole bytes.Buffer
	for _, unit := range units {
		fmt.Fprintf(&whole, "#include %q\n", unit)
	}
	if err := os.WriteFile(filepath.Join(dir, "whole.c"), whole.Bytes(), 0o600); err != nil {
		return "", err
	}
	cmd := exec.Command(compiler, slices.Concat(moreFlags, compileFlags, []string{"-o", builtName, "whole.c", "-ldl"})...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "TMPDIR="+dir)
	if out, err := cmd.CombinedOutput(); err != nil {
		const maxLines = 12
		lines := strings.SplitN(strings.TrimSpace(string(out)), "\n", maxLines+1)
		return "", fmt.Errorf("%s: %w\n%s", compiler, err, strings.Join(lines[:min(len(lines), maxLines)], "\n"))
	}
	return library, nil
}
