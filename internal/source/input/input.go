// Package input reads the files that users already have into the one profile
// model. It knows a file by its content, never by its name.
package input

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/counters"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/profile"
)

// format is a kind of file. It has either whole, if one file holds all of a run, or parts.
type format struct {
	name    string
	matches func(head []byte) bool
	whole   func(*files.Input) (*profile.Profile, error)
	parts   func(Options) assembler
}

// assembler makes one profile from the files that each hold some ranks of a run.
type assembler interface {
	add(*files.Input) error
	finish() (*profile.Profile, error)
}

var formats = []format{
	{name: "a TALP report", matches: isTALP, whole: readTALP},
	{name: "a TALP report", matches: isTALPTable, whole: readTALPTable},
	{name: "a TAU profile", matches: tauStart.Match, parts: newTAU},
	{name: "a saved profile", matches: isSaved, whole: readSaved},
	{name: "an mpiP report", matches: isMpiP, whole: readMpiP},
	{name: "an IPM profile", matches: isXML, whole: readIPM},
	{name: "Open MPI monitoring output", matches: isMonitoring, parts: newMonitoring},
	{name: "a log of decomposePar", matches: decomposeParStart.Match, whole: readDecomposePar},
	{name: "PETSc's log", matches: petscHeader.Match, whole: readPETSc},
}

var userFormat = format{name: "a table or a log", parts: newUserText}

// Read returns the profile of the one run that paths hold. Each is a file, a
// folder, the prefix of Open MPI's monitoring files, or "-" for standard input.
// It is for commands that take values from a file, and so leaves the choice among several sizes to them.
func Read(paths ...string) (*profile.Profile, error) {
	return Options{keepsAllSizes: true}.Read(paths...)
}

// ReadOpen reads a file that is open already.
func ReadOpen(in *files.Input) (*profile.Profile, error) {
	var r run
	if err := r.add(in); err != nil {
		return nil, err
	}
	return r.finish()
}

// Read is the package's Read, with these options for tables and logs.
func (o Options) Read(paths ...string) (*profile.Profile, error) {
	if len(paths) == 1 && counters.IsFolder(paths[0]) {
		return counters.Read(paths[0])
	}
	names, err := Files(paths...)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, errors.New("no file to read")
	}
	r := run{options: o}
	for _, name := range names {
		in, err := files.Open(name)
		if err != nil {
			return nil, err
		}
		err = r.add(in)
		in.Close()
		if err != nil {
			return nil, err
		}
	}
	return r.finish()
}

// run gathers the files of one run.
type run struct {
	options Options
	format  *format
	first   string // the first file's name
	count   int
	profile *profile.Profile
	parts   assembler
}

func (r *run) add(in *files.Input) (err error) {
	head, err := in.Head()
	if err != nil {
		return err
	}
	found := r.formatOf(bytes.TrimSpace(head))
	r.count++
	if r.count == 1 {
		r.format, r.first = found, in.Name
		if found.whole != nil {
			r.profile, err = found.whole(in)
			return err
		}
		r.parts = found.parts(r.options)
	}
	if found != r.format || r.parts == nil {
		return fmt.Errorf("%s (%s) and %s (%s) are not parts of one run; %w", r.first, r.format.name, in.Name, found.name, errOneRun)
	}
	return r.parts.add(in)
}

func (r *run) formatOf(head []byte) *format {
	if r.parts != nil && r.format.matches != nil && r.format.matches(head) { // as most of a folder's files do
		return r.format
	}
	at := slices.IndexFunc(formats, func(f format) bool { return f.matches(head) })
	if at < 0 || r.options.pattern != nil {
		return &userFormat
	}
	return &formats[at]
}

var errOneRun = errors.New("give one run at a time, or compare two with diff")

func (r *run) finish() (p *profile.Profile, err error) {
	name := r.first
	if r.count > 1 {
		name = fmt.Sprintf("%s and %d more", r.first, r.count-1)
	}
	p = r.profile
	if p == nil {
		p, err = r.parts.finish()
	}
	if err == nil {
		err = p.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	p.Title = cmp.Or(p.Title, name)
	return p, nil
}

// hasLine says whether a line of head has the given start. Whatever stands above it, such a file is no table.
func hasLine(head []byte, start string) bool {
	return bytes.HasPrefix(head, []byte(start)) || bytes.Contains(head, []byte("\n"+start)) || bytes.Contains(head, []byte("\r"+start))
}

// hasMember says whether head starts a JSON object with a member that is wanted, by its key and its value's kind.
func hasMember(head []byte, wanted func(key string, value jsontext.Kind) bool) bool {
	dec := jsontext.NewDecoder(bytes.NewBuffer(head), jsontext.AllowInvalidUTF8(true))
	open, err := dec.ReadToken()
	for isObject := open.Kind() == '{'; isObject && err == nil && dec.PeekKind() == '"'; err = dec.SkipValue() {
		key, _ := dec.ReadToken() // skipping its value fails too
		if wanted(key.String(), dec.PeekKind()) {
			return true
		}
	}
	return false
}

func isSaved(head []byte) bool {
	// A tool that sorts the keys may put a long member first.
	return hasMember(head, func(key string, value jsontext.Kind) bool {
		return key == "schema" && value != '{' || key == "decided_by" || key == "metrics" && value == '{'
	}) || hasMember(head, func(key string, value jsontext.Kind) bool { return key == "calls" && value == '[' }) &&
		bytes.Contains(head, []byte(`"seconds"`))
}

func readSaved(in *files.Input) (*profile.Profile, error) { return profile.Read(in) }
