package table

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Kind is what a cell or a column holds.
type Kind int

// The kinds. A cell such as "n/a" is Empty, and one such as "#DIV/0!" stands where Numbers do.
const (
	Empty Kind = iota
	Numbers
	Words
)

// Measure is what a unit measures.
type Measure string

// The measures.
const (
	Size  Measure = "size"
	Time  Measure = "time"
	Share Measure = "percentage"
)

// Unit is a multiple of a byte, a second or a percent. The zero Unit is none.
type Unit struct {
	Measures Measure
	Scale    float64
}

// ToBase converts a value in u to bytes or seconds.
func (u Unit) ToBase(value float64) float64 {
	switch {
	case u.Scale == 0:
		return value
	case u.Scale < 1: // 9 / 1000 is 0.009, and 9 * 0.001 is not
		return value / math.Round(1/u.Scale)
	}
	return value * u.Scale
}

var byteUnit = Unit{Size, 1}

// units are by their names in lower case. A bare K, M, G or T is binary, as du and Slurm write it.
var units = func() map[string]Unit {
	all := map[string]Unit{"%": {Share, 1}}
	add := func(unit Unit, names ...string) {
		for _, name := range names {
			all[name] = unit
		}
	}
	add(byteUnit, "b", "byte", "bytes")
	for i, prefix := range []string{"k", "m", "g", "t", "p"} {
		add(Unit{Size, math.Pow(1000, float64(i+1))}, prefix+"b", prefix+"bytes")
		add(Unit{Size, math.Pow(1024, float64(i+1))}, prefix+"ib", prefix)
	}
	add(Unit{Time, 1e-9}, "ns", "nsec", "nanoseconds")
	add(Unit{Time, 1e-6}, "us", "μs", "usec", "usecs", "microseconds")
	add(Unit{Time, 1e-3}, "ms", "msec", "msecs", "milliseconds")
	add(Unit{Time, 1}, "s", "sec", "secs", "second", "seconds")
	add(Unit{Time, 60}, "min", "mins", "minute", "minutes")
	add(Unit{Time, 3600}, "h", "hour", "hours")
	return all
}()

func unitNamed(name []byte) Unit {
	if len(name) > len("milliseconds") || string(name) == "m" { // minutes or megabytes
		return Unit{}
	}
	return units[strings.ToLower(norm.NFKC.String(string(name)))]
}

var (
	plainSigns  = strings.NewReplacer("−", "-", "’", "'")
	missingWord = regexp.MustCompile(`(?i)^(|na|#?n/a|<na>|null|none|missing|--?|[–—?])$`)
	// What a program writes for a number that went wrong. Fortran writes stars.
	brokenWord = regexp.MustCompile(`(?i)^([-+]?(nan|inf|infinity|∞)|#(div/0!|value!|ref!|num!|name\?|null!)|\*\*+)$`)
)

const maxNumberLength = 64

func isMissing(cell []byte) bool { return len(cell) == 0 || missingWord.Match(cell) }

func kindOf(cell []byte) Kind {
	switch {
	case PlainNumber(cell) >= 0:
		return Numbers
	case isMissing(cell):
		return Empty
	case readingOf(cell).valid() || brokenWord.Match(cell):
		return Numbers
	}
	return Words
}

func count(cells [][]byte, kind Kind) (n int) {
	for _, cell := range cells {
		if kindOf(cell) == kind {
			n++
		}
	}
	return n
}

func isDigit(b byte) bool { return b-'0' < 10 }

func startsWithDigit(text []byte) bool { return len(text) > 0 && isDigit(text[0]) }

// Digits reads a cell of nothing but digits, which most are.
func Digits(cell []byte) (n int64, ok bool) {
	for _, b := range cell {
		if b -= '0'; b > 9 {
			return 0, false
		}
		n = n*10 + int64(b)
	}
	return n, uint(len(cell)-1) < 18
}

// PlainNumber reads a number as C prints it, without a sign. It returns NaN for anything else.
func PlainNumber(cell []byte) float64 {
	if value, rest := leadingNumber(cell, '.'); len(rest) == 0 {
		return value
	}
	return math.NaN()
}

// leadingNumber reads the plain number that cell starts with, such as 12, 1.5 or 2.5E+03, given
// the decimal mark. It returns NaN if there is none, and the rest of the cell.
func leadingNumber(cell []byte, mark byte) (value float64, rest []byte) {
	const exactDigits = 15 // so many, and a power of ten, are exact as a float64, so one division rounds right
	var whole int64
	n, markAt := 0, -1
	for ; n < len(cell) && (isDigit(cell[n]) || cell[n] == mark && mark != 0 && markAt < 0 && n > 0); n++ {
		if cell[n] == mark {
			markAt = n
		} else {
			whole = 10*whole + int64(cell[n]-'0')
		}
	}
	switch hasExponent := n < len(cell) && cell[n]|' ' == 'e'; {
	case n == 0, (hasExponent || n > exactDigits) && mark != '.':
		return math.NaN(), cell
	case hasExponent || n > exactDigits:
		value, err := strconv.ParseFloat(string(cell), 64)
		if err != nil {
			return math.NaN(), cell
		}
		return value, nil
	case markAt < 0:
		return float64(whole), cell[n:]
	}
	return float64(whole) / math.Pow10(n-1-markAt), cell[n:]
}

// The forms of Slurm (1-02:03:04, 02:03:04 and 03:04.5), and parts with their units (1h2m3.5s, or 2 min 3 s).
var (
	clockTime = regexp.MustCompile(`^(?:(?:(\d+)-)?(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)$`)
	timePart  = regexp.MustCompile(`(\d+(?:[.,]\d+)?) ?([a-zμ]+)(?:,? and |,? )?`)
)

// durationOf returns the seconds of a time in several units, or NaN.
func durationOf(cell string) (seconds float64) {
	if m := clockTime.FindStringSubmatch(cell); m != nil {
		return ((parse("0"+m[1])*24+parse("0"+m[2]))*60+parse(m[3]))*60 + parse(m[4])
	}
	parts := timePart.FindAllStringSubmatch(cell, -1)
	if len(parts) < 2 || timePart.ReplaceAllString(cell, "") != "" {
		return math.NaN()
	}
	for _, part := range parts {
		unit := cmp.Or(map[string]Unit{"d": {Time, 24 * 3600}, "m": units["min"]}[part[2]], units[part[2]])
		if unit.Measures != Time {
			return math.NaN()
		}
		seconds += unit.ToBase(parse(strings.Replace(part[1], ",", ".", 1)))
	}
	return seconds
}

// reading is a cell's value under each decimal mark, or NaN where it is no number under that mark.
type reading struct {
	withPoint, withComma float64
	unit                 Unit
}

func (r reading) valid() bool { return !math.IsNaN(r.withPoint) || !math.IsNaN(r.withComma) }

// provenMark returns the only mark under which the cell is a number, or 0.
func (r reading) provenMark() byte {
	switch {
	case math.IsNaN(r.withPoint) == math.IsNaN(r.withComma):
		return 0
	case math.IsNaN(r.withComma):
		return '.'
	}
	return ','
}

func readingOf(cell []byte) reading {
	r := reading{withPoint: math.NaN(), withComma: math.NaN()}
	cell, _, _ = bytes.Cut(cell, []byte(" #"))
	if len(cell) > maxNumberLength || !bytes.ContainsFunc(cell, unicode.IsDigit) || cell[0] >= 'A' && cell[0] <= 'z' {
		return r
	}
	// This makes full-width digits, no-break spaces and the like plain, and drops the colon of "3: 100".
	cell = bytes.TrimRight([]byte(plainSigns.Replace(norm.NFKC.String(string(cell)))), ": ")
	if seconds := durationOf(string(cell)); seconds >= 0 {
		return reading{seconds, seconds, Unit{Time, 1}}
	}
	end := bytes.LastIndexAny(cell, "0123456789.") + 1
	r.unit = unitNamed(bytes.TrimSpace(cell[end:]))
	if end < len(cell) && r.unit == (Unit{}) {
		return r
	}
	r.withPoint, r.withComma = parse(string(cell[:end])), parse(swapMarks.Replace(string(cell[:end])))
	return r
}

// A number's sign, whole part, fraction and exponent. Fortran writes 1.5D+03, and 1.5+100.
var numberParts = regexp.MustCompile(`^([-+]?)([1-9]\d{0,2}(?:[, '_]\d{3})+|\d*)(?:(\.\d*)(?:[dD]([-+]?\d+)|([-+]\d{3}))?)?(?:[eE]([-+]?\d+))?$`)

var (
	swapMarks  = strings.NewReplacer(".", ",", ",", ".")
	dropGroups = strings.NewReplacer(",", "", " ", "", "'", "", "_", "")
)

// parse reads a number with a decimal point, or returns NaN.
func parse(text string) float64 {
	m := numberParts.FindStringSubmatch(text)
	if m == nil || m[6] != "" && dropGroups.Replace(m[2]) != m[2] {
		return math.NaN()
	}
	value, err := strconv.ParseFloat(m[1]+dropGroups.Replace(m[2])+m[3]+"e"+cmp.Or(m[4]+m[5]+m[6], "0"), 64)
	if err != nil && !math.IsInf(value, 0) {
		return math.NaN()
	}
	return value
}
