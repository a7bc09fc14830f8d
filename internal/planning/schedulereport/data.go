package schedulereport

import (
	"encoding/csv"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"strconv"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
)

// schema is the version of the JSON. A new member does not change it; a new meaning does.
const schema = 1

type savedSummary struct {
	Schema       int     `json:"schema"`
	Algorithm    string  `json:"algorithm"`
	Makespan     float64 `json:"makespan"`
	LowerBound   float64 `json:"lower_bound"`
	CriticalPath struct {
		Length float64  `json:"length"`
		Tasks  []string `json:"tasks"`
	} `json:"critical_path"`
	Load    savedLoad     `json:"load"`
	Devices []savedDevice `json:"devices"`
	Notes   []string      `json:"notes,omitempty"`
}

type savedLoad struct {
	Max        float64        `json:"max"`
	Baseline   float64        `json:"baseline"`
	Ratio      files.Nullable `json:"ratio"`
	Balance    float64        `json:"balance"`
	Outliers   []int          `json:"outliers"`
	Imbalanced bool           `json:"imbalanced"`
}

type savedDevice struct {
	Name  string  `json:"name,omitempty"`
	Speed float64 `json:"speed"`
	Tasks int     `json:"tasks"`
	Busy  float64 `json:"busy"`
}

func (s *subject) summary() savedSummary {
	saved := savedSummary{
		Schema: schema, Algorithm: s.Algorithm, Makespan: s.Schedule.Makespan, LowerBound: s.bound, Notes: s.Notes,
		Load: savedLoad{s.load.Max, s.load.Baseline, files.Nullable(s.load.Ratio), s.load.Balance, s.load.Outliers, s.load.Imbalanced},
	}
	saved.CriticalPath.Length = s.pathLength
	for _, task := range s.path {
		saved.CriticalPath.Tasks = append(saved.CriticalPath.Tasks, s.workflow.Name(task))
	}
	for d, device := range s.Devices {
		saved.Devices = append(saved.Devices, savedDevice{device.Name, device.Speed, s.counts[d], s.busy[d]})
	}
	return saved
}

// writeJSON streams the tasks after the summary, one a line, so that they can be searched and compared.
func (s *subject) writeJSON(w io.Writer) error {
	text, err := json.Marshal(s.summary(), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	text = append(text[:len(text)-len("\n}")], ",\n  \"tasks\": ["...)
	for task, at := range s.Schedule.Tasks {
		if task > 0 {
			text = append(text, ',')
		}
		// Invalid UTF-8 is the only error, and is written as U+FFFD all the same.
		text, _ = jsontext.AppendQuote(append(text, "\n    {\"id\": "...), s.workflow.Name(task))
		text = strconv.AppendInt(append(text, `, "device": `...), int64(at.Device), 10)
		text = jsontext.AppendFloat(append(text, `, "start": `...), at.Start, 64)
		text = jsontext.AppendFloat(append(text, `, "finish": `...), at.Finish, 64)
		text = append(text, '}')
		if _, err := w.Write(text); err != nil {
			return err
		}
		text = text[:0]
	}
	_, err = w.Write(append(text, "\n  ]\n}\n"...))
	return err
}

func (s *subject) writeCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	err := out.Write([]string{"id", "device", "start", "finish"})
	for task := 0; task < len(s.Schedule.Tasks) && err == nil; task++ {
		at := s.Schedule.Tasks[task]
		err = out.Write([]string{
			display.Cell(s.workflow.Name(task)), strconv.Itoa(at.Device),
			string(jsontext.AppendFloat(nil, at.Start, 64)), string(jsontext.AppendFloat(nil, at.Finish, 64)),
		})
	}
	out.Flush()
	return out.Error()
}
