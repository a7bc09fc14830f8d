// Package symbols names the code at an address: its function, and its file and line where there is debug information.
//
// It reads ELF symbol tables, DWARF line tables, separate debug files and Go's own tables. It takes nothing from a
// file that differs from the one that ran, and gives no name rather than that of the nearest function.
package symbols

import (
	"path/filepath"
	"regexp"
	"strings"
)

// File is a program or a library as it was when it ran.
type File struct {
	Path    string // as /proc/PID/maps has it; "" for code in no file
	BuildID string // its first 32 bytes; "" if the file has none

	Size, ModifiedUnixNanos int64 // these identify a file without a build id
}

// Address is a byte of code.
type Address struct {
	File   File
	Offset uint64 // in the file
}

// Function is what is known of the code at an address.
type Function struct {
	Name    string // demangled; "" where no symbol covers the address
	Library string // the file's name, without its folder
	Changed bool   // the file is gone or is another build, so nothing was read from it
}

// Line is a place in the source. It is zero when unknown.
type Line struct {
	File   string
	Number int
}

// Resolver reads each file once. Its zero value is ready.
type Resolver struct {
	objects map[File]*object // nil for a file that cannot be read
}

// Function returns the function that holds the address.
func (r *Resolver) Function(a Address) (f Function) {
	f.Library = a.File.Name()
	if !filepath.IsAbs(a.File.Path) {
		return f
	}
	o := r.object(a.File)
	if o == nil {
		f.Changed = true
		return f
	}
	defer ignorePanic()
	f.Name = o.function(a.Offset)
	return f
}

// Line returns the line that the address was compiled from. The first call for a file reads its debug information.
func (r *Resolver) Line(a Address) Line {
	o := r.object(a.File)
	if o == nil {
		return Line{}
	}
	defer ignorePanic()
	return o.line(a.Offset)
}

// IsGoProgram says whether the file has Go code.
func (r *Resolver) IsGoProgram(f File) bool {
	o := r.object(f)
	return o != nil && o.goTable != nil
}

// Close closes the files.
func (r *Resolver) Close() {
	for _, o := range r.objects {
		if o != nil {
			o.close()
		}
	}
	r.objects = nil
}

func (r *Resolver) object(f File) *object {
	if r.objects == nil {
		r.objects = map[File]*object{}
	}
	o, known := r.objects[f]
	if !known {
		o = openObject(f)
		r.objects[f] = o
	}
	return o
}

// ignorePanic is deferred around Go's debug packages, which say that a damaged file may make them panic.
// Such a file costs its names, not the report.
func ignorePanic() { _ = recover() }

// currentPath leaves out what the kernel appends to the path of a file that was removed or replaced.
func (f File) currentPath() string { return strings.TrimSuffix(f.Path, " (deleted)") }

// Name returns the file's name without its folder, or "".
func (f File) Name() string {
	_, name := filepath.Split(f.currentPath())
	return name
}

var interpreters = []struct {
	language string
	file     *regexp.Regexp
}{
	{"Python", regexp.MustCompile(`^(lib)?(python|pypy)[0-9.]*[dmt]?(-c)?(\.so[0-9.]*)?$`)},
	{"R", regexp.MustCompile(`^libR\.so$`)},
	{"Perl", regexp.MustCompile(`^(lib)?perl[0-9.]*(\.so[0-9.]*)?$`)},
	{"Ruby", regexp.MustCompile(`^(lib)?ruby[0-9.-]*(\.so[0-9.]*)?$`)},
	{"Lua", regexp.MustCompile(`^(lib)?lua[0-9.]*(\.so[0-9.]*)?$`)},
	{"Tcl", regexp.MustCompile(`^libtcl[0-9.]*\.so[0-9.]*$`)},
	{"Octave", regexp.MustCompile(`^liboctinterp\.so[0-9.]*$`)},
}

// Interprets returns the language of which the file is the interpreter, or "". Its functions say nothing of the user's code.
func (f File) Interprets() string {
	for _, interpreter := range interpreters {
		if interpreter.file.MatchString(f.Name()) {
			return interpreter.language
		}
	}
	return ""
}

var openMPRuntime = regexp.MustCompile(`^lib(gomp|omp|iomp5|nvomp|craymp)(-[0-9a-f]+)?\.so`)

// IsOpenMPRuntime says whether the file is a library in which idle OpenMP threads spin.
func (f File) IsOpenMPRuntime() bool { return openMPRuntime.MatchString(f.Name()) }

var ofMPI = regexp.MustCompile(`^(lib(mpi(ch|cxx|fort)?|open-pal|open-rte|pmix|uc[mpst]|fabric|psm2|ibverbs|mlx5)[._-]|mca_|MPI\.|\.?outlierprobe-recorder)`)

// IsOfMPI says whether the file is a part of an MPI library, of its transports or of a language's binding to it.
func (f File) IsOfMPI() bool { return ofMPI.MatchString(f.Name()) }

// ../c/sampler_objects.c notes these even if no sample is in them.
var besideMPI = regexp.MustCompile(`^lib([nr]?ccl|oshmem|nvshmem(_host)?)[.-]`)

// CommunicatesBesideMPI says whether the file is a library through which ranks wait for each other without a call of MPI.
func (f File) CommunicatesBesideMPI() bool { return besideMPI.MatchString(f.Name()) }

var gpuDriver = regexp.MustCompile(`^lib(cuda|amdhip64|hsa-runtime64|ze_intel_gpu)\.so`)

// IsGPUDriver says whether the file is a library in which a thread spins until a GPU is done.
func (f File) IsGPUDriver() bool { return gpuDriver.MatchString(f.Name()) }
