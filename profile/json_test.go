package profile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func savedText(t *testing.T, p *Profile) []byte {
	t.Helper()
	v, err := Analyze(p, Options{})
	require.NoError(t, err)
	var saved bytes.Buffer
	require.NoError(t, v.WriteJSON(&saved))
	return saved.Bytes()
}

func TestSavingLosesNothing(t *testing.T) {
	p := &Profile{
		Title: "a \"b\"\n<c>", Source: "test", Ranks: 3, Elapsed: 2.5, MeanCompute: 1, Kind: HealthCheck,
		Records: []Record{{"x", "a.out", "solver"}, {}, {Host: "y"}}, Ignored: []int{1},
		Metrics: []Metric{{Measure{"halo", Bytes, Label}, []float64{1.0 / 3, math.NaN(), 1e-300}}, {Compute, []float64{1 << 60, math.NaN(), 0}}},
		Speeds:  []float64{1, math.NaN(), 0.5}, Calls: []Call{{2, "MPI_Send", 1<<53 + 1, 5, 0.25, 0.125}}, Traffic: []Flow{{0, 2, math.MaxInt64, 1}},
		OmittedTraffic: OmittedTraffic{1, 2, 3},
		MessageSizes:   []SizeBin{{0, 1}, {4096, 2}}, Interrupted: "killed", LastCalls: []LastCall{{0, "", 3, []int{2}, true}}, Notes: []string{"A note."},
		Phases:     []Phase{{"solve", 1, []Metric{{Compute, []float64{1, 2, 3}}, {MPI, []float64{3, 2, 1}}}}, {Name: "empty"}},
		BeforeInit: []float64{1, math.NaN(), 2}, AfterFinalize: []float64{0, 0, 1}, ExitStatus: 7, Masters: []int{0}, Job: 2,
		Steps: &Steps{[]float64{1, 0, 0}, []float64{0, 0, 1}, []Delay{{0, 1, 2, 1}}, []float64{1, 0, 0}, []float64{0, 1, 0}, []float64{0, 2, 0}, []float64{0, 0, 1},
			[]float64{0.5, 0, 0}, &Activity{3, 2, [][]byte{{50}}, [][]byte{{40}}}, 2, true, true, true},
		Explanations: []Explanation{{2, 1, map[Cause]float64{CauseIO: 1}, []Function{{Code{"f", "a.out", "f.c", 3}, 1}}, []Library{{"a.out", 1}}, []WaitSite{{"MPI_Wait", Code{Name: "main"}, 1}}}},
		Usage:        &Usage{[]float64{1, 0, 0}, []float64{0, 1, 0}, []float64{0, 0, 1}, []float64{0, 0, 0.5}, []float64{4, 0, 4}, []float64{2, 0, 2}, []float64{1, 0, 2}},
		OtherJobs:    []*Profile{{Job: 1, Ranks: 1, Metrics: []Metric{Compute.Of(1)}}},
	}
	for field, value := range reflect.ValueOf(*p).Fields() {
		require.False(t, value.IsZero(), "this test must set %s, and the saved format must carry it", field.Name)
	}
	again, err := Read(bytes.NewReader(savedText(t, p)))
	require.NoError(t, err)
	assert.Equal(t, p.Steps, again.Steps)
	assert.Equal(t, p.OtherJobs, again.OtherJobs)
	assert.Equal(t, p.Usage, again.Usage)
	again.Steps, again.OtherJobs, again.Usage = p.Steps, p.OtherJobs, p.Usage
	assert.Equal(t, fmt.Sprintf("%#v", p), fmt.Sprintf("%#v", again)) // as text, where NaN equals NaN
}

func TestSavedFormat(t *testing.T) {
	saved := savedText(t, &Profile{Ranks: 4, Metrics: []Metric{{BareSize, []float64{0, math.NaN(), 0, 3}}}})
	assert.JSONEq(t, `{"schema": 1, "ranks": 4, "complete": false, "imbalanced": true, "status": "imbalanced", "decided_by": "size", "missing_ranks": [1],
		"metrics": {"size": {"role": "size", "values": [0, null, 0, 3], "max": 3, "baseline": 0, "ratio": null, "balance": 0.3333333333333333, "outliers": [3],
			"imbalanced": true, "min": 0, "mean": 1, "std_dev": 1.4142135623730951, "idle": [0, 2], "quantile": 0.5, "threshold": 2}},
		"calls": [], "traffic": []}`, string(saved))
}

func TestPhasesAreSavedWithTheirVerdict(t *testing.T) {
	var saved struct {
		Imbalanced bool
		Phases     []struct{ Imbalanced bool }
	}
	require.NoError(t, json.Unmarshal(savedText(t, &Profile{
		Ranks: 2, Metrics: []Metric{{Compute, []float64{4, 4}}},
		Phases: []Phase{{Metrics: []Metric{{Compute, []float64{3, 1}}}}, {Metrics: []Metric{{Compute, []float64{1, 1}}}}},
	}), &saved))
	assert.Equal(t, "{false [{true} {false}]}", fmt.Sprint(saved))
}

func TestReadTakesTheLeastAndTheUnknown(t *testing.T) {
	p, err := Read(strings.NewReader(
		`{"metrics": {"a": {"values": [1], "later": 1}, "b": {}}, "later": [], "complete": false, "ranks": 1, "schema": 1}`))
	require.NoError(t, err)
	assert.Equal(t, []Metric{{MeasureNamed("a"), []float64{1}}}, p.Metrics)
	assert.NotEmpty(t, p.Interrupted)
}

func TestReadRefusesWhatFollowsTheProfile(t *testing.T) {
	_, err := Read(strings.NewReader(`{"schema": 1, "ranks": 1, "metrics": {"a": {"values": [1]}}}` + "\n{}"))
	assert.EqualError(t, err, "profile:2: more follows the end of the JSON value")
}
