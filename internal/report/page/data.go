package page

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
)

const (
	// A page takes at most this many bytes for each so many rows of its main table, if that alone fits.
	pageBytes, rowsPerPage = 1_950_000, 100_000
	// Fractions keep 9 digits, or 6 in a table of more rows than this. Whole numbers are always exact.
	maxRowsInFull = 10_000
	maxSideRows   = 1 << 19
)

// Data is a table that the page's script searches, sorts and shows in exact figures. The first of a page is its main
// table, which is always whole. The others keep as many of their first rows as fit, and say so.
type Data struct {
	Name    string
	Rows    int
	Columns []Column
	Order   string // says which rows come first, as in "heaviest"
	Note    string
	// Explains says that its rows are shown for the ranks that hold up a chosen stretch.
	Explains bool
}

// Column has either Number, which is NaN for none, or Text.
type Column struct {
	Name   string
	Key    string // what its values name, such as "rank"; #KEY=VALUE in the page's address then shows their rows
	Unit   string
	Number func(row int) float64
	Text   func(row int) string
}

// The packed forms are read by page.js.
type packedData struct {
	Name     string         `json:"name"`
	Rows     int            `json:"rows"`
	Digits   int            `json:"digits"`
	Note     string         `json:"note"`
	Explains bool           `json:"explains"`
	Columns  []packedColumn `json:"columns"`
}

type packedColumn struct {
	Name string `json:"name"`
	Key  string `json:"key"`
	Unit string `json:"unit"`
	// Values is the gzip of the first bytes of all float64s, then their second ones, and so on. For text, they index Texts.
	Values []byte `json:"values"`
	Texts  []byte `json:"texts,omitempty"` // the gzip of a JSON array
}

// pack returns the tables as JSON for a page that takes so many bytes without them.
func pack(tables []Data, used int) ([]byte, error) {
	left := (pageBytes*max(1, tables[0].Rows/rowsPerPage) - used) * 3 / 4 // before base64
	var packed []packedData
	for i, t := range tables {
		if t.Rows == 0 {
			continue
		}
		rows := t.Rows
		if i > 0 {
			rows = min(rows, maxSideRows)
		}
		p, size := t.pack(rows)
		// Half of the room stays for the tables that follow.
		for room := max(0, left/2); i > 0 && size > room && rows > 100; {
			rows = max(100, int(0.9*float64(rows)*float64(room)/float64(size)))
			p, size = t.pack(rows)
		}
		if rows < t.Rows {
			p.Note += fmt.Sprintf(" This page has the %d %s of %d; the saved profile has all.", rows, t.Order, t.Rows)
		}
		packed, left = append(packed, p), left-size
	}
	return json.Marshal(packed, jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true))
}

func (t Data) pack(rows int) (p packedData, size int) {
	p = packedData{Name: t.Name, Rows: rows, Digits: 9, Note: t.Note, Explains: t.Explains}
	if rows > maxRowsInFull {
		p.Digits = 6
	}
	for _, c := range t.Columns {
		packed, number := packedColumn{Name: display.Text(c.Name), Key: c.Key, Unit: c.Unit}, c.Number
		var texts []string
		if c.Text != nil {
			index := map[string]float64{}
			number = func(row int) float64 {
				text := c.Text(row)
				if _, known := index[text]; !known {
					index[text], texts = float64(len(texts)), append(texts, display.Text(text))
				}
				return index[text]
			}
		}
		packed.Values = compress(planes(number, rows, p.Digits))
		if texts != nil {
			list, _ := json.Marshal(texts) // display.Text leaves only valid UTF-8
			packed.Texts = compress(list)
		}
		p.Columns, size = append(p.Columns, packed), size+len(packed.Values)+len(packed.Texts)
	}
	return p, size
}

// planes rounds off the bits of fractions that so many digits do not need, which then take no room.
func planes(number func(row int) float64, rows, digits int) []byte {
	spare := uint64(1) << (52 - (digits*10/3 + 3))
	out := make([]byte, 8*rows)
	var word [8]byte
	for row := range rows {
		value := number(row)
		bits := math.Float64bits(value)
		if value != math.Trunc(value) && !math.IsNaN(value) {
			bits = (bits + spare/2) &^ (spare - 1)
		}
		binary.LittleEndian.PutUint64(word[:], bits)
		for plane, b := range word {
			out[plane*rows+row] = b
		}
	}
	return out
}

func compress(data []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, 3) // the level is valid, and a buffer takes all
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}
