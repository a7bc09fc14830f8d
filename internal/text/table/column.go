package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
)

// Column describes a column of a table.
type Column struct {
	Name  string   // as written; "" without a header
	Words []string // of the name, in lower case and without its unit
	Key   string   // those words, joined
	Unit  Unit     // from the name, or else bytes or seconds once a cell has had a unit

	// By the first rows:
	Kind         Kind
	HasFractions bool

	separator   byte   // of its table
	mark        byte   // the decimal mark; 0 until a cell shows it
	hasWhole    bool   // some cell of the sample is plain digits
	unitInCells bool   // Unit did not come from the name
	plain       bool   // a number without a unit has been accepted
	suffix      string // the last that followed a number, and its unit
	suffixUnit  Unit
}

var (
	camelHump    = regexp.MustCompile(`([a-z]{2})([A-Z])|([A-Z]{2})([A-Z][a-z]{2})`)
	signsAsWords = strings.NewReplacer("%", " percent ", "/", " per ")
	nameWord     = regexp.MustCompile(`[\pL\pN]+`)
)

// NewColumn returns a column of that name, as in a file with commas.
func NewColumn(name string) Column {
	c := Column{Name: name, separator: ','}
	text := strings.ToLower(camelHump.ReplaceAllString(norm.NFKC.String(name), "$1$3 $2$4"))
	c.Words = nameWord.FindAllString(signsAsWords.Replace(text), -1)
	if len(c.Words) > 0 && !slices.Contains(c.Words, "per") {
		last := c.Words[len(c.Words)-1]
		// Outside brackets, "min" is more likely a minimum and "b" a letter.
		bracketed := strings.HasSuffix(text, ")") || strings.HasSuffix(text, "]")
		if unit, ok := units[last]; ok && (bracketed || last == "s" || len(last) > 1 && last != "min") {
			c.Unit, c.Words = unit, c.Words[:max(1, len(c.Words)-1)]
		} else if unit := units[c.Words[0]]; unit.Measures == Size && len(c.Words[0]) > 1 {
			c.Unit = unit
		} else if i := slices.IndexFunc(c.Words, func(word string) bool { return word == "ms" || word == "ns" }); i > 0 {
			c.Unit = units[c.Words[i]] // as in "time_ms.solve"
		}
	}
	c.Key = strings.Join(c.Words, "")
	return c
}

// studyColumns learns from the sample what each column holds, its unit and its decimal mark.
func (r *Reader) studyColumns() {
	var tableMark byte
	if r.Separator == 0 {
		tableMark = '.'
	}
	for i := range r.Columns {
		c := &r.Columns[i]
		cells := r.Sample(i) // once the first column is known, a footer is no part of the sample
		c.study(cells)
		tableMark, r.endings = cmp.Or(tableMark, c.mark), cells[:max(0, len(cells)-1)]
	}
	for i := range r.Columns {
		r.Columns[i].separator, r.Columns[i].mark = r.Separator, cmp.Or(r.Columns[i].mark, tableMark)
	}
}

func (c *Column) study(cells []string) {
	var kinds [Words + 1]int
	var mark byte
	var unit Unit
	for _, text := range cells {
		cell := []byte(text)
		_, isWhole := Digits(cell)
		c.hasWhole = c.hasWhole || isWhole
		kinds[kindOf(cell)]++
		value, rest := leadingNumber(cell, mark)
		if value >= 0 && len(rest) == 0 {
			c.HasFractions = c.HasFractions || math.Mod(value, 1) > 0
		} else if r := readingOf(cell); r.valid() {
			mark, unit = cmp.Or(mark, r.provenMark()), cmp.Or(unit, r.unit)
			c.HasFractions = c.HasFractions || math.Mod(r.withPoint, 1) > 0 || math.Mod(r.withComma, 1) > 0
		}
	}
	switch {
	case kinds[Words] > kinds[Numbers]:
		c.Kind = Words
	case kinds[Numbers] > 0:
		c.Kind, c.mark = Numbers, mark
		if c.Unit == (Unit{}) && unit != (Unit{}) {
			c.Unit, c.unitInCells = Unit{unit.Measures, 1}, true
		}
	}
}

var errMixedUnits = errors.New("mixes numbers with and without a unit in one column; give each its unit")

// Number returns a cell's number, in the column's Unit. An empty cell, or one such as "n/a", gives NaN. Any other number is finite.
func (c *Column) Number(cell []byte) (float64, error) {
	value, suffix := leadingNumber(cell, c.mark)
	if value >= 0 && len(suffix) == 0 && c.plain { // as most are
		return value, nil
	}
	value, unit, err := c.read(cell, value, suffix)
	if err == nil && !math.IsNaN(value) {
		value, err = c.convert(value, unit)
	}
	if math.IsInf(value, 0) {
		err = errors.New("is too large")
	}
	if err != nil {
		return 0, c.blame(cell, err)
	}
	return value, nil
}

// blame takes an error that completes a sentence about the cell.
func (c *Column) blame(cell []byte, err error) error {
	return fmt.Errorf(`%s"%s" %w`, strings.TrimPrefix(display.Clip(c.Name, 40)+": ", ": "), display.Clip(string(cell), 40), err)
}

// read takes a cell, and what leadingNumber made of it.
func (c *Column) read(cell []byte, value float64, suffix []byte) (float64, Unit, error) {
	if len(suffix) > 0 && value >= 0 && string(suffix) != c.suffix {
		c.suffix, c.suffixUnit = string(suffix), unitNamed(bytes.TrimSpace(suffix))
	}
	switch {
	case value >= 0 && len(suffix) == 0:
		return value, Unit{}, nil
	case value >= 0 && c.suffixUnit != Unit{}:
		return value, c.suffixUnit, nil
	case isMissing(cell):
		return math.NaN(), Unit{}, nil
	case brokenWord.Match(cell):
		return 0, Unit{}, errors.New("is not a finite number; for a value that is not known, write NA")
	}
	r := readingOf(cell)
	if !r.valid() {
		return 0, Unit{}, errors.New("is not a number")
	}
	value, err := c.choose(r)
	return value, r.unit, err
}

// choose picks the reading that agrees with the column's decimal mark, which the first cell to need one sets.
func (c *Column) choose(r reading) (float64, error) {
	if r.withPoint == r.withComma {
		return r.withPoint, nil
	}
	c.mark = cmp.Or(c.mark, r.provenMark(), c.customaryMark(r))
	value := r.withPoint
	if c.mark == ',' {
		value = r.withComma
	}
	switch {
	case c.mark == 0:
		return 0, fmt.Errorf("may be %v or %v; save the numbers with a decimal point and no thousands separator, as in 1.2340 or 1234",
			min(r.withPoint, r.withComma), max(r.withPoint, r.withComma))
	case math.IsNaN(value):
		return 0, fmt.Errorf("does not fit the decimal mark %q of the numbers before it", c.mark)
	}
	return value, nil
}

// customaryMark returns the mark of a number such as 1,234 or 1.234 in a table where no other shows it, or 0.
func (c *Column) customaryMark(r reading) byte {
	hasPoint := r.withPoint < r.withComma
	wholeBytes := r.unit == byteUnit || r.unit == Unit{} && c.Unit == byteUnit
	switch {
	case c.separator == ';' && (wholeBytes || c.hasWhole || hasPoint && c.Unit.Measures != Time && r.unit == Unit{}):
		return 0
	case hasPoint && (c.separator == ',' || !wholeBytes), !hasPoint && wholeBytes:
		return '.'
	case !hasPoint && c.separator == ';':
		return ','
	}
	return 0
}

// convert brings a value from its cell's unit to the column's.
func (c *Column) convert(value float64, unit Unit) (float64, error) {
	// Next to "4 KiB", a bare 512 is bytes. Next to "4 ms" it could be anything.
	if unit == (Unit{}) {
		if value == 0 {
			return 0, nil
		}
		if c.unitInCells && c.Unit.Measures != Size {
			return 0, errMixedUnits
		}
		c.plain = true
		return value, nil
	}
	if c.Unit == (Unit{}) {
		if c.plain && unit.Measures != Size {
			return 0, errMixedUnits
		}
		c.Unit, c.unitInCells = Unit{unit.Measures, 1}, true
	}
	if unit.Measures != c.Unit.Measures {
		return 0, fmt.Errorf("is a %s in a column of %ss", unit.Measures, c.Unit.Measures)
	}
	if unit == c.Unit {
		return value, nil
	}
	return unit.ToBase(value) / c.Unit.Scale, nil
}
