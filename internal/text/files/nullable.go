package files

import (
	"encoding/json/jsontext"
	"math"
)

// Nullable is a number that is written as null where JSON has no spelling for it, as for an infinite ratio.
type Nullable float64

// MarshalJSONTo writes the number or null.
func (n Nullable) MarshalJSONTo(enc *jsontext.Encoder) error {
	switch f := float64(n); {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return enc.WriteToken(jsontext.Null)
	case f == math.Trunc(f) && math.Abs(f) < 1<<53: // the same text, in a third of the time
		return enc.WriteToken(jsontext.Int(int64(f)))
	default:
		return enc.WriteToken(jsontext.Float(f))
	}
}
