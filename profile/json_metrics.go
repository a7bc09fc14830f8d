package profile

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
)

// savedMetrics is a JSON object that keeps the order of its members.
type savedMetrics []savedMetric

type savedMetric struct {
	Metric
	summary *savedSummary // nil for a metric that was not judged
}

type savedValues struct {
	Unit   Unit   `json:"unit,omitempty"`
	Role   Role   `json:"role"`
	Values byRank `json:"values"`
}

type savedSummary struct {
	Max        files.Nullable `json:"max"`
	Baseline   files.Nullable `json:"baseline"`
	Ratio      files.Nullable `json:"ratio"`
	Balance    files.Nullable `json:"balance"`
	Outliers   []int          `json:"outliers"`
	Imbalanced bool           `json:"imbalanced"`
	Min        files.Nullable `json:"min"`
	Mean       files.Nullable `json:"mean"`
	StdDev     files.Nullable `json:"std_dev"`
	Idle       []int          `json:"idle"`
	Quantile   float64        `json:"quantile"`
	Threshold  float64        `json:"threshold"`
}

func saveMetrics(metrics []Metric, judged []Judged) savedMetrics {
	summaries := map[string]*savedSummary{}
	for _, j := range judged {
		summaries[j.Name] = &savedSummary{
			files.Nullable(j.Max), files.Nullable(j.Baseline), files.Nullable(j.Ratio), files.Nullable(j.Balance), j.Outliers, j.Imbalanced,
			files.Nullable(j.Min), files.Nullable(j.Mean), files.Nullable(j.StdDev), j.Idle, j.Rule.Quantile, j.Rule.Threshold,
		}
	}
	saved := make(savedMetrics, len(metrics))
	for i, m := range metrics {
		saved[i] = savedMetric{m, summaries[m.Name]}
	}
	return saved
}

func (s savedMetrics) measured() (metrics []Metric) {
	for _, m := range s {
		if m.Values != nil {
			metrics = append(metrics, m.Metric)
		}
	}
	return metrics
}

func (s savedMetrics) MarshalJSONTo(enc *jsontext.Encoder) error {
	type body struct {
		savedValues
		*savedSummary
	}
	err := enc.WriteToken(jsontext.BeginObject)
	for i := 0; i < len(s) && err == nil; i++ {
		m := s[i]
		err = cmp.Or(enc.WriteToken(jsontext.String(m.Name)), json.MarshalEncode(enc, body{savedValues{m.Unit, m.Role, m.Values}, m.summary}))
	}
	return cmp.Or(err, enc.WriteToken(jsontext.EndObject))
}

func (s *savedMetrics) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return readMembers(dec, '{', func() error {
		name, err := dec.ReadToken()
		if err != nil {
			return err
		}
		m := Metric{Measure: MeasureNamed(name.String())}
		var body savedValues
		err = json.UnmarshalDecode(dec, &body)
		m.Values = body.Values
		if body.Role != "" {
			m.Unit, m.Role = body.Unit, body.Role
		}
		*s = append(*s, savedMetric{Metric: m})
		return err
	})
}

// byRank is a number for each rank, in which null stands for NaN.
type byRank []float64

func (b byRank) MarshalJSONTo(enc *jsontext.Encoder) error {
	err := enc.WriteToken(jsontext.BeginArray)
	for i := 0; i < len(b) && err == nil; i++ {
		err = files.Nullable(b[i]).MarshalJSONTo(enc)
	}
	return cmp.Or(err, enc.WriteToken(jsontext.EndArray))
}

func (b *byRank) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return readMembers(dec, '[', func() error {
		token, err := dec.ReadToken()
		value := math.NaN()
		switch {
		case err != nil:
		case len(*b) == MaxRanks:
			err = fmt.Errorf("there are more values than the limit of %d ranks", MaxRanks)
		case token.Kind() == '0':
			value, err = token.Float()
		case token.Kind() != 'n':
			err = errors.New("a value must be a number, or null for a missing rank")
		}
		*b = append(*b, value)
		return err
	})
}

// readMembers reads an object or an array, of which null is an empty one.
func readMembers(dec *jsontext.Decoder, open jsontext.Kind, readMember func() error) error {
	token, err := dec.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != open {
		return fmt.Errorf("expected %v, found %v", open, token.Kind())
	}
	for next := dec.PeekKind(); next != '}' && next != ']'; next = dec.PeekKind() {
		if err := readMember(); err != nil {
			return err
		}
	}
	_, err = dec.ReadToken()
	return err
}
