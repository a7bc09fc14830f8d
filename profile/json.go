package profile

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
)

// Schema is the version of the saved format. A new field does not change it; a new meaning does.
const Schema = 1

// Beyond this many ranks nobody reads the file by eye, and indentation would double it.
const maxIndentedRanks = 256

type savedProfile struct {
	Schema        int             `json:"schema"`
	Kind          Kind            `json:"kind,omitempty"`
	Title         string          `json:"title,omitempty"`
	Source        string          `json:"source,omitempty"`
	Ranks         int             `json:"ranks"`
	Complete      *bool           `json:"complete"`
	Imbalanced    bool            `json:"imbalanced"`
	Status        Status          `json:"status"`
	DecidedBy     string          `json:"decided_by"`
	Elapsed       float64         `json:"elapsed_seconds,omitzero"`
	MeanCompute   float64         `json:"mean_compute_seconds,omitzero"`
	Timing        *Timing         `json:"timing,omitzero"`
	Pattern       Pattern         `json:"pattern,omitempty"`
	Culprits      []Culprit       `json:"culprits,omitempty"`
	Episodes      []Span          `json:"episodes,omitempty"`
	Timeline      []Stretch       `json:"timeline,omitempty"`
	JudgedGroups  []Group         `json:"groups,omitempty"`
	BetweenGroups bool            `json:"between_groups,omitzero"`
	Ignored       []int           `json:"ignored_ranks,omitempty"`
	AlwaysIgnored []int           `json:"always_ignored_ranks,omitempty"`
	Starved       []Starved       `json:"starved_ranks,omitempty"`
	Margins       []Margin        `json:"margins,omitempty"`
	Stall         *Stall          `json:"stall,omitzero"`
	ExitStatus    int             `json:"exit_status,omitzero"`
	SlowHosts     []SlowHost      `json:"slow_hosts,omitempty"`
	Missing       []int           `json:"missing_ranks,omitempty"`
	Interrupted   string          `json:"interrupted,omitempty"`
	Notes         []string        `json:"notes,omitempty"`
	Metrics       savedMetrics    `json:"metrics"`
	Hosts         []string        `json:"hosts,omitempty"`
	Commands      []string        `json:"commands,omitempty"`
	Groups        []string        `json:"rank_groups,omitempty"`
	Masters       []int           `json:"masters,omitempty"`
	Speeds        byRank          `json:"speeds,omitzero"`
	Calls         []Call          `json:"calls"`
	Traffic       []Flow          `json:"traffic"`
	Omitted       OmittedTraffic  `json:"omitted_traffic,omitzero"`
	MessageSizes  []SizeBin       `json:"message_sizes,omitempty"`
	Phases        []savedPhase    `json:"phases,omitempty"`
	LastCalls     []LastCall      `json:"last_calls,omitempty"`
	Steps         *Steps          `json:"steps,omitzero"`
	Explanations  []Explanation   `json:"explanations,omitempty"`
	Usage         *Usage          `json:"usage,omitzero"`
	BeforeInit    byRank          `json:"before_init_seconds,omitzero"`
	AfterFinalize byRank          `json:"after_finalize_seconds,omitzero"`
	Job           int             `json:"job,omitzero"`
	OtherJobs     []*savedProfile `json:"other_jobs,omitempty"`
}

type savedPhase struct {
	Name       string       `json:"name"`
	Elapsed    float64      `json:"elapsed_seconds,omitzero"`
	Imbalanced bool         `json:"imbalanced"`
	DecidedBy  string       `json:"decided_by,omitempty"`
	Timing     *Timing      `json:"timing,omitzero"`
	Metrics    savedMetrics `json:"metrics"`
}

// recordColumn is a field of the ranks' records, which is saved as one array.
type recordColumn struct {
	name  string
	texts *[]string
	field func(*Record) *string
}

func (s *savedProfile) recordColumns() []recordColumn {
	return []recordColumn{
		{"hosts", &s.Hosts, func(r *Record) *string { return &r.Host }},
		{"commands", &s.Commands, func(r *Record) *string { return &r.Command }},
		{"groups", &s.Groups, func(r *Record) *string { return &r.Group }},
	}
}

// WriteJSON writes the profile and its analysis in the saved format, which [Read] reads.
func (a *Analysis) WriteJSON(w io.Writer) error {
	options := []json.Options{jsontext.AllowInvalidUTF8(true), json.Deterministic(true)}
	if a.Profile.Ranks <= maxIndentedRanks {
		options = append(options, jsontext.WithIndent("  "))
	}
	return json.MarshalEncode(jsontext.NewEncoder(w, options...), a.saved())
}

func (a *Analysis) saved() *savedProfile {
	p := a.Profile
	s := &savedProfile{
		Schema: Schema, Kind: p.Kind, Title: p.Title, Source: p.Source, Ranks: p.Ranks, Elapsed: p.Elapsed, MeanCompute: p.MeanCompute,
		Complete: &a.Complete, Imbalanced: a.Imbalanced, Status: a.Status(), DecidedBy: a.Decider.Name, Timing: a.Timing, SlowHosts: a.SlowHosts,
		Missing: a.Missing, Interrupted: p.Interrupted, Notes: p.Notes, Metrics: saveMetrics(p.Metrics, a.Metrics), Speeds: p.Speeds,
		Calls: p.Calls, Traffic: p.Traffic, Omitted: p.OmittedTraffic, MessageSizes: p.MessageSizes, LastCalls: p.LastCalls,
		Masters: p.Masters, Steps: p.Steps, BeforeInit: p.BeforeInit, AfterFinalize: p.AfterFinalize, ExitStatus: p.ExitStatus, Job: p.Job,
		Explanations: p.Explanations, Usage: p.Usage, AlwaysIgnored: p.Ignored,
		Pattern: a.Pattern, Culprits: a.Culprits, Episodes: a.Episodes, Timeline: a.Timeline,
		JudgedGroups: a.Groups, BetweenGroups: a.BetweenGroups, Ignored: a.Ignored, Starved: a.Starved, Margins: a.Margins, Stall: a.Stall,
	}
	if !a.IsTimed() { // their fields are named for seconds
		s.Timing, s.Culprits, s.Episodes, s.Timeline = nil, nil, nil, nil
	}
	for _, job := range a.Jobs {
		if job.Decider != a.Decider { // which tells the job itself, as this analysis is a copy of its own
			s.OtherJobs = append(s.OtherJobs, job.saved())
		}
	}
	for _, column := range s.recordColumns() {
		for rank := range p.Records {
			if text := *column.field(&p.Records[rank]); text != "" {
				if *column.texts == nil {
					*column.texts = make([]string, p.Ranks)
				}
				(*column.texts)[rank] = text
			}
		}
	}
	analyses := map[*Phase]*Analysis{}
	for _, phase := range a.Phases {
		analyses[phase.Phase] = phase.Analysis
	}
	for i, phase := range p.Phases {
		part := cmp.Or(analyses[&p.Phases[i]], &Analysis{Decider: &Judged{}})
		saved := savedPhase{phase.Name, phase.Elapsed, part.Imbalanced, part.Decider.Name, nil, saveMetrics(phase.Metrics, part.Metrics)}
		if part.IsTimed() {
			saved.Timing = part.Timing
		}
		s.Phases = append(s.Phases, saved)
	}
	return s
}

// Read reads a profile that any release has saved, also through gzip. It returns
// the measurements alone, for [Analyze] to judge again.
func Read(r io.Reader) (*Profile, error) {
	in, err := files.AsInput("profile", r)
	if err != nil {
		return nil, err
	}
	dec := in.JSON()
	var saved savedProfile
	err = json.UnmarshalDecode(dec.Decoder, &saved)
	if saved.Schema > Schema { // explains any other error
		err = fmt.Errorf("the profile has schema %d, and this release reads up to %d: use a newer outlierprobe", saved.Schema, Schema)
	}
	var p *Profile
	if err == nil {
		p, err = saved.profile()
	}
	if err != nil {
		return nil, dec.Blame(err)
	}
	if err := dec.End(); err != nil {
		return nil, err
	}
	return p, nil
}

func (s *savedProfile) profile() (*Profile, error) {
	if s.Schema < 1 {
		return nil, errors.New(`a saved profile needs "schema": 1`)
	}
	p := &Profile{
		Kind: s.Kind, Title: s.Title, Source: s.Source, Ranks: s.Ranks, Elapsed: s.Elapsed, MeanCompute: s.MeanCompute,
		Metrics: s.Metrics.measured(), Speeds: orNil(s.Speeds),
		Calls: orNil(s.Calls), Traffic: orNil(s.Traffic), OmittedTraffic: s.Omitted, MessageSizes: orNil(s.MessageSizes),
		Interrupted: s.Interrupted, LastCalls: orNil(s.LastCalls), Notes: orNil(s.Notes),
		Masters: orNil(s.Masters), Steps: s.Steps, BeforeInit: s.BeforeInit, AfterFinalize: s.AfterFinalize, ExitStatus: s.ExitStatus, Job: s.Job,
		Explanations: orNil(s.Explanations), Usage: s.Usage, Ignored: orNil(s.AlwaysIgnored),
	}
	if p.Speeds != nil { // how files without a kind show it
		p.Kind = HealthCheck
	}
	for _, phase := range s.Phases {
		p.Phases = append(p.Phases, Phase{Name: phase.Name, Elapsed: phase.Elapsed, Metrics: phase.Metrics.measured()})
	}
	if err := p.Validate(); err != nil {
		return nil, err
	}
	for _, column := range s.recordColumns() {
		if n := len(*column.texts); n > 0 && n != p.Ranks {
			return nil, fmt.Errorf("there are %d %s for %d ranks", n, column.name, p.Ranks)
		}
		for rank, text := range *column.texts {
			if p.Records == nil {
				p.Records = make([]Record, p.Ranks)
			}
			*column.field(&p.Records[rank]) = text
		}
	}
	lacksValues := slices.ContainsFunc(p.Metrics, func(m Metric) bool { return slices.ContainsFunc(m.Values, math.IsNaN) })
	if s.Complete != nil && !*s.Complete && p.Interrupted == "" && !lacksValues && s.OtherJobs == nil {
		p.Interrupted = "the profile is marked as incomplete"
	}
	for _, saved := range s.OtherJobs {
		if saved == nil || saved.OtherJobs != nil {
			return nil, errors.New("each of other_jobs must be a profile, and have none of its own")
		}
		other, err := saved.profile()
		if err != nil {
			return nil, fmt.Errorf("job %d: %w", saved.Job, err)
		}
		p.OtherJobs = append(p.OtherJobs, other)
	}
	return p, nil
}

func orNil[S ~[]E, E any](s S) []E {
	if len(s) == 0 {
		return nil
	}
	return s
}
