package symbols

import (
	"bytes"
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"debug/gosym"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const (
	systemDebugFolder = "/usr/lib/debug"
	maxBuildIDBytes   = 32
)

// object is an open file that is known to be the one that ran.
type object struct {
	code    *elf.File
	debug   *elf.File    // the same as code, unless there is a separate debug file
	symbols []elf.Symbol // of functions, by address
	goTable *gosym.Table // nil unless the file has Go code
	dwarf   func() *dwarf.Data

	instructions map[uint64]*instruction // those read so far
}

// openObject returns nil if the file cannot be read or is not the one that ran.
func openObject(f File) *object {
	defer ignorePanic()
	code, info := openELF(f.currentPath())
	if code == nil {
		return nil
	}
	sameBuild := buildID(code) == f.BuildID
	if f.BuildID == "" {
		sameBuild = info.Size() == f.Size && info.ModTime().UnixNano() == f.ModifiedUnixNanos
	}
	if !sameBuild {
		_ = code.Close() // it was only read
		return nil
	}
	o := &object{code: code, debug: cmp.Or(openDebugFile(code, f), code), instructions: map[uint64]*instruction{}}
	o.symbols = functionSymbols(o.code, o.debug)
	o.goTable = o.readGoTable()
	o.dwarf = sync.OnceValue(func() *dwarf.Data { return readLineTables(o.debug) })
	return o
}

func (o *object) close() {
	_, _ = o.code.Close(), o.debug.Close() // they were only read
}

// openELF opens only a plain file: a path from stored counters may by now be a pipe or a device.
func openELF(path string) (*elf.File, os.FileInfo) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(path) {
		return nil, nil
	}
	file, err := elf.Open(path)
	if err != nil {
		return nil, nil
	}
	return file, info
}

// buildID looks in the segments, as the recorder does, and then in the sections, which is all that a debug file has.
func buildID(file *elf.File) string {
	var places []io.Reader
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_NOTE {
			places = append(places, segment.Open())
		}
	}
	if section := file.Section(".note.gnu.build-id"); section != nil {
		places = append(places, section.Open())
	}
	for _, place := range places {
		const maxNoteBytes = 4096
		notes, _ := io.ReadAll(io.LimitReader(place, maxNoteBytes)) // what could be read is searched
		if id := buildIDAmong(notes); id != "" {
			return id
		}
	}
	return ""
}

func buildIDAmong(notes []byte) string {
	const buildIDNote = 3
	for {
		var note struct{ NameSize, ValueSize, Type uint32 }
		name, err := binary.Decode(notes, binary.LittleEndian, &note)
		value := name + (int(note.NameSize)+3)&^3
		next := value + (int(note.ValueSize)+3)&^3
		if err != nil || next > len(notes) {
			return ""
		}
		if note.Type == buildIDNote && string(notes[name:value]) == "GNU\x00" {
			return string(notes[value:][:min(note.ValueSize, maxBuildIDBytes)])
		}
		notes = notes[next:]
	}
}

// openDebugFile looks where gdb does. Only the build id proves that a debug file belongs to the code.
func openDebugFile(code *elf.File, f File) *elf.File {
	if f.BuildID == "" || code.Section(".debug_line") != nil {
		return nil
	}
	paths := []string{fmt.Sprintf("%s/.build-id/%x/%x.debug", systemDebugFolder, f.BuildID[:1], f.BuildID[1:])}
	if link, _, found := bytes.Cut(sectionData(code, ".gnu_debuglink"), []byte{0}); found {
		folder, name := filepath.Dir(f.Path), filepath.Base(string(link))
		paths = append(paths, filepath.Join(folder, name), filepath.Join(folder, ".debug", name), filepath.Join(systemDebugFolder, folder, name))
	}
	for _, path := range paths {
		file, _ := openELF(path)
		if file == nil {
			continue
		}
		if buildID(file) == f.BuildID {
			return file
		}
		_ = file.Close() // it was only read
	}
	return nil
}

// sectionData returns nil for a section that is absent or damaged.
func sectionData(file *elf.File, name string) []byte {
	section := file.Section(name)
	if section == nil {
		return nil
	}
	data, err := section.Data()
	if err != nil {
		return nil
	}
	return data
}

func functionSymbols(code, debug *elf.File) []elf.Symbol {
	// A stripped file lacks one table, and a static one the other.
	exported, _ := code.DynamicSymbols()
	all, _ := debug.Symbols()
	functions := slices.DeleteFunc(append(exported, all...), func(s elf.Symbol) bool {
		return elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Section == elf.SHN_UNDEF || s.Size == 0 && s.Name != goTextSymbol
	})
	slices.SortFunc(functions, func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })
	return functions
}

// virtualAddress turns an offset in the file into the address that its tables use.
func (o *object) virtualAddress(offset uint64) (uint64, bool) {
	for _, segment := range o.code.Progs {
		if segment.Type == elf.PT_LOAD && offset >= segment.Off && offset-segment.Off < segment.Filesz {
			return offset - segment.Off + segment.Vaddr, true
		}
	}
	return 0, false
}

func (o *object) function(offset uint64) string {
	address, loaded := o.virtualAddress(offset)
	if !loaded {
		return ""
	}
	if function := o.goFunction(address); function != nil {
		return function.Name
	}
	after, _ := slices.BinarySearchFunc(o.symbols, address+1, func(s elf.Symbol, limit uint64) int { return cmp.Compare(s.Value, limit) })
	var aliases []string
	for i := after - 1; i >= 0 && o.symbols[i].Value == o.symbols[after-1].Value; i-- {
		if address-o.symbols[i].Value < o.symbols[i].Size {
			name, _, _ := strings.Cut(o.symbols[i].Name, "@") // its version follows
			aliases = append(aliases, name)
		}
	}
	if len(aliases) == 0 {
		return ""
	}
	// The shortest is the one that programmers know: write, not __GI___libc_write.
	return readableName(slices.MinFunc(aliases, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }))
}
