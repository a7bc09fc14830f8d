package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
)

func init() { testenv.SeedProperties() }

// The layouts of whole files are tested through internal/source/input.

func open(t require.TestingT, text string, known ...string) *Reader {
	in, err := files.NewInput("in", strings.NewReader(text))
	require.NoError(t, err)
	r, err := New(in, known...)
	require.NoError(t, err)
	return r
}

func TestRowsOfItems(t *testing.T) {
	r := open(t, "Work\n\nItem;RANK;Weight (ms)\n\"a;\"\"b\"\"\nc\";3;1,5\n# none\nsum;0;2 s\n", "item", "rank", "weight")
	item, rank, weight := r.Column("item"), r.Column("rank"), r.Column("load", "weight")
	assert.Equal(t, -1, r.Column("host"))
	var rows []string
	for r.Next() {
		owner, err := r.Index(rank, 4)
		require.NoError(t, err)
		ms, err := r.Number(weight)
		require.NoError(t, err)
		rows = append(rows, fmt.Sprintf("%s %d %v line %d", r.Text(item), owner, ms, r.Line()))
	}
	require.NoError(t, r.Err())
	assert.Equal(t, []string{"a;\"b\"\nc 3 1.5 line 4", "sum 0 2000 line 7"}, rows)
	assert.Equal(t, Unit{Time, 1e-3}, r.Columns[weight].Unit)
}

func TestReadings(t *testing.T) {
	const none = -1
	for cell, want := range map[string][2]float64{
		"12": {12, 12}, "+1.5": {1.5, none}, ".5": {0.5, none}, "1,5": {none, 1.5}, "0,123": {none, 0.123}, "1234,567": {none, 1234.567},
		"1,234": {1234, 1.234}, "1.234": {1.234, 1234}, "1,234,567": {1234567, none}, "1.234,5": {none, 1234.5}, "1 234": {1234, 1234},
		"1_000": {1000, 1000}, "１２": {12, 12}, "1.5d3": {1500, none}, "1.234E+3": {1234, none}, "0.5-100": {0.5e-100, none},
		"1,23,4": {none, none}, "1.2.3": {none, none}, "2027-01-02": {none, none}, "0x10": {none, none}, "1d3": {none, none},
		"5 m": {none, none}, "5 apples": {none, none}, "e5": {none, none}, ".": {none, none}, "10:61": {none, none},
		"10:30": {630, 630}, "1-01:40:00": {92400, 92400}, "09:58.5": {598.5, 598.5}, "1m2.5s": {62.5, 62.5}, "1h0m3s": {3603, 3603},
		"2 min, 3 s": {123, 123}, "3 seconds 500 milliseconds": {3.5, 3.5}, "1d 2h": {93600, 93600}, "2 kB 3 s": {none, none},
	} {
		r := readingOf([]byte(cell))
		got := [2]float64{r.withPoint, r.withComma}
		for i, value := range got {
			if math.IsNaN(value) {
				got[i] = none
			}
		}
		assert.Equal(t, want, got, cell)
	}
}

func TestColumnNames(t *testing.T) {
	for name, want := range map[string]Column{
		"Bytes Sent": {Key: "bytessent", Unit: byteUnit}, "size_KiB": {Key: "size", Unit: Unit{Size, 1024}}, "time（µs）": {Key: "time", Unit: Unit{Time, 1e-6}},
		"t [min]": {Key: "t", Unit: Unit{Time, 60}}, "t_min": {Key: "tmin"}, "MB/s": {Key: "mbpers"}, "MPI%": {Key: "mpipercent"}, "plan_b": {Key: "planb"},
	} {
		got := NewColumn(name)
		assert.Equal(t, want, Column{Key: got.Key, Unit: got.Unit}, name)
	}
}

func TestDecimalMarkComesFromTheWholeSample(t *testing.T) {
	for text, want := range map[string]float64{
		"a;b\n1;1,234\n2;2,5\n": 1.234, "a;b\n1;1.234\n2;2,5\n": 1234, "a;b\n1,5;1.234\n": 1234, "a;b\n1;1,234\n": 1.234,
		"a;seconds\n1;1.234\n": 1.234, "a,b\n1,1.234\n": 1.234, "a\tbytes\n1\t1,234\n2\t7\n": 1234,
	} {
		r := open(t, text, "a")
		require.True(t, r.Next())
		got, err := r.Number(1)
		require.NoError(t, err, text)
		assert.InDelta(t, want, got, 0, text)
	}
}

func TestEveryFloatIsReadExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.OneOf(rapid.Float64(), rapid.Float64Range(0, 1e6)), 2, 20).Draw(t, "values")
		precision := rapid.IntRange(-1, 18).Draw(t, "precision")
		text := "a,b\n0,0.5\n"
		for i, value := range want {
			cell := strconv.FormatFloat(value, 'g', -1, 64)
			if math.Abs(value) < 1e20 && value > 1e-20 {
				cell = strconv.FormatFloat(value, 'f', precision, 64)
			}
			want[i], _ = strconv.ParseFloat(cell, 64)
			text += "0," + cell + "\n"
		}
		var got []float64
		for r := open(t, text); r.Next(); {
			value, err := r.Number(1)
			require.NoError(t, err)
			got = append(got, value)
		}
		assert.Equal(t, want, got[1:])
	})
}

// FuzzLeadingNumber checks the fast path for plain numbers against the general one.
func FuzzLeadingNumber(f *testing.F) {
	f.Add("2.5E+02", false)
	f.Add("1,5 KiB", true)
	f.Fuzz(func(t *testing.T, cell string, comma bool) {
		mark, want := byte('.'), readingOf([]byte(cell)).withPoint
		if comma {
			mark, want = ',', readingOf([]byte(cell)).withComma
		}
		value, rest := leadingNumber([]byte(cell), mark)
		require.True(t, math.IsNaN(value) || len(rest) > 0 || value == want, "%q gives %v, not %v", cell, value, want)
	})
}

func TestANameMayStartWithAHash(t *testing.T) {
	in, err := files.NewInput("in", strings.NewReader("#item,rank,weight\n#1,0,5\n# x,0,5\nb,1,2\n"))
	require.NoError(t, err)
	r, err := NewOfNames(in, "item")
	require.NoError(t, err)
	assert.Equal(t, []string{"#1", "b"}, r.Sample(r.Column("item")))
}
