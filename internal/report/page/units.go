package page

import (
	"math"
	"strconv"
)

// Unit is a multiple of a quantity's base unit.
type Unit struct {
	Size   float64
	Suffix string
	From   float64 // it is used for an axis that reaches this many of it
}

// Units are those that an axis may take, the smallest first.
type Units struct {
	Choices []Unit
	MinStep float64 // in the base unit
}

// The units of each kind of axis.
var (
	Seconds = Units{Choices: []Unit{{1e-9, " ns", 0}, {1e-6, " µs", 1}, {1e-3, " ms", 1}, {1, " s", 1}, {60, " min", 10}, {3600, " h", 3}, {86400, " d", 5}}}
	Bytes   = Units{[]Unit{{1, " B", 0}, {1e3, " kB", 1}, {1e6, " MB", 1}, {1e9, " GB", 1}, {1e12, " TB", 1}, {1e15, " PB", 1}}, 1}
	Plain   = Units{Choices: []Unit{{1, "", 0}, {1e3, "k", 10}, {1e6, "M", 1}, {1e9, "G", 1}, {1e12, "T", 1}}}
	Whole   = Units{Plain.Choices, 1}
	// SecondsPerGB stays a time, as a bandwidth would start at infinity.
	SecondsPerGB = Units{Choices: []Unit{{1e-3, " ms/GB", 0}, {1, " s/GB", 1}}}
)

// For returns the one unit of an axis that reaches most.
func (u Units) For(most float64) Unit {
	unit := u.Choices[0]
	for _, larger := range u.Choices {
		if most >= larger.From*larger.Size {
			unit = larger
		}
	}
	return unit
}

func (u Unit) write(value float64) string {
	if value == 0 {
		return "0"
	}
	return strconv.FormatFloat(value/u.Size, 'g', 4, 64) + u.Suffix
}

// Tick is a round value on an axis.
type Tick struct {
	Value float64
	Text  string
}

// Ticks cuts an axis from 0 to most into at most n parts of 1, 2 or 5 times a power of ten of its unit.
func (u Units) Ticks(most float64, n int) []Tick {
	unit := u.For(most)
	least := most / unit.Size / float64(n)
	step := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step < least {
			step *= factor
		}
	}
	step = max(step*unit.Size, u.MinStep)
	ticks := []Tick{{0, "0"}}
	for i := 1.0; i <= float64(n) && step > 0 && i*step <= most; i++ {
		ticks = append(ticks, Tick{i * step, unit.write(i * step)})
	}
	return ticks
}
