package symbols

import (
	"debug/dwarf"
	"debug/elf"
)

// A file with more debug information than this gives no lines, since reading it would take seconds.
const maxDebugBytes = 512 << 20

// readLineTables reads only the sections that lines need, which are about half of what elf.File.DWARF reads.
func readLineTables(file *elf.File) *dwarf.Data {
	sections := map[string][]byte{}
	names := []string{"abbrev", "info", "line", "ranges", "str", "addr", "line_str", "str_offsets", "rnglists"}
	total := uint64(0)
	for _, name := range names {
		if section := file.Section(".debug_" + name); section != nil {
			total += min(section.Size, maxDebugBytes+1)
		}
	}
	if total > maxDebugBytes {
		return nil
	}
	for _, name := range names {
		sections[name] = sectionData(file, ".debug_"+name)
	}
	data, err := dwarf.New(sections["abbrev"], nil, nil, sections["info"], sections["line"], nil, sections["ranges"], sections["str"])
	if err != nil {
		return nil
	}
	for name, section := range sections {
		if data.AddSection(".debug_"+name, section) != nil {
			return nil
		}
	}
	return data
}

func (o *object) line(offset uint64) Line {
	address, loaded := o.virtualAddress(offset)
	if !loaded {
		return Line{}
	}
	if o.goFunction(address) != nil {
		file, number, _ := o.goTable.PCToLine(address)
		return Line{file, max(number, 0)}
	}
	data := o.dwarf()
	if data == nil {
		return Line{}
	}
	unit, err := data.Reader().SeekPC(address)
	if err != nil {
		return Line{}
	}
	table, err := data.LineReader(unit)
	if err != nil || table == nil {
		return Line{}
	}
	// LineReader.SeekPC takes the sequences to be in order, which those of an optimized unit are not.
	var row, next dwarf.LineEntry
	for row.EndSequence = true; table.Next(&next) == nil; row = next {
		if !row.EndSequence && row.Address <= address && address < next.Address && row.File != nil && row.Line > 0 {
			return Line{row.File.Name, row.Line}
		}
	}
	return Line{}
}
