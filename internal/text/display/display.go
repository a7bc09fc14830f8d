// Package display writes quantities, lists of ranks and users' text for people to read.
package display

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Text returns s with all that a terminal would act on, or could not show, spelled as an escape.
func Text(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// Seconds writes a time, as in "2.60 s", "3.1 µs" or "36.1 h".
func Seconds(s float64) string {
	const hour = 3600
	switch size := math.Abs(s); {
	case size >= 1e12:
		return fmt.Sprintf("%.3g s", s)
	case size >= 100*hour:
		return fmt.Sprintf("%.1f days", s/(24*hour))
	case size >= 10_000:
		return fmt.Sprintf("%.1f h", s/hour)
	case size == 0 || size >= 0.09995:
		return fmt.Sprintf("%.2f s", s)
	case size >= 0.9995e-3:
		return fmt.Sprintf("%.1f ms", s*1e3)
	case size >= 0.9995e-6:
		return fmt.Sprintf("%.1f µs", s*1e6)
	}
	return fmt.Sprintf("%.0f ns", s*1e9)
}

// Bytes writes a size in decimal units, as in "736 B" or "89.9 MB".
func Bytes(n float64) string {
	if math.Abs(n) < 999.5 {
		return fmt.Sprintf("%.0f B", n)
	}
	for _, unit := range []string{"kB", "MB", "GB", "TB", "PB"} {
		n /= 1000
		if math.Abs(n) < 999.95 {
			return fmt.Sprintf("%.1f %s", n, unit)
		}
	}
	return fmt.Sprintf("%.3g EB", n/1000)
}

// Count writes a number of things, as in "1 rank" or "4 ranks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Ranks writes a list in its order and in a bounded width, as in "rank 2" or
// "ranks 0-3, 7, 9 and 40 more".
func Ranks(ranks []int) string {
	if len(ranks) == 1 {
		return fmt.Sprintf("rank %d", ranks[0])
	}
	const maxRuns = 8
	var runs []string
	for len(ranks) > 0 && len(runs) < maxRuns {
		n := 1
		for n < len(ranks) && ranks[n] == ranks[0]+n {
			n++
		}
		if n < 3 {
			runs, ranks = append(runs, strconv.Itoa(ranks[0])), ranks[1:]
		} else {
			runs, ranks = append(runs, fmt.Sprintf("%d-%d", ranks[0], ranks[n-1])), ranks[n:]
		}
	}
	list := "ranks " + strings.Join(runs, ", ")
	if len(ranks) > 0 {
		list += fmt.Sprintf(" and %d more", len(ranks))
	}
	return list
}

// Number writes a quantity of unknown unit: a whole number in full, any other to about four digits.
func Number(v float64) string {
	if size := math.Abs(v); size < 1e15 && (size >= 1000 || v == math.Trunc(v)) {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

// Times writes a ratio, as in "1.21x", "9.8x" or "150x".
func Times(ratio float64) string {
	switch {
	case math.IsInf(ratio, 0):
		return "∞"
	case ratio < 1.995:
		return fmt.Sprintf("%.2fx", ratio)
	case ratio < 99.95:
		return fmt.Sprintf("%.1fx", ratio)
	}
	return Number(math.Round(ratio)) + "x"
}

// Cell returns users' text as a CSV field that no spreadsheet takes for a formula.
func Cell(s string) string {
	s = Text(s)
	if start := strings.TrimSpace(s); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
		return "'" + s
	}
	return s
}
