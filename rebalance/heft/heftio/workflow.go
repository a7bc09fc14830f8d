package heftio

import (
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/rebalance/heft"
	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
	"github.com/outlierprobe/outlierprobe/rebalance/internal/graphtext"
)

// Format is a kind of workflow file.
type Format string

// The formats that [ReadWorkflow] tells apart.
const (
	Native    Format = "JSON"
	WfCommons Format = "WfCommons"       // work is in seconds, and data in bytes
	GraphText Format = "task graph text" // every task has work 1, and no edge has data
)

// Workflow is a workflow that remembers where in its file each task and edge stands.
type Workflow struct {
	heft.Workflow
	Format Format
	source source
}

// jsonLine finds JSON also under a comment, so that the error is about the comment.
var jsonLine = regexp.MustCompile(`(?m)^\s*[{[]`)

// ReadWorkflow reads a workflow in any [Format]. The name is for messages.
func ReadWorkflow(name string, r io.Reader) (*Workflow, error) {
	in, from, err := open(name, r)
	if err != nil {
		return nil, err
	}
	head, err := in.Head()
	if err != nil {
		return nil, err
	}
	w := &Workflow{source: from}
	if jsonLine.Match(head) {
		err = w.readJSON(&scanner{JSON: in.JSON()})
	} else {
		err = w.readText(in)
	}
	if err != nil {
		return nil, err
	}
	return w, nil
}

// NewProblem is [heft.NewProblem], with the file and line in its errors. A platform that
// is from no file is given as Platform{Platform: p}.
func NewProblem(w *Workflow, p Platform) (*heft.Problem, error) {
	problem, err := heft.NewProblem(w.Workflow, p.Platform)
	if entry, ok := errors.AsType[*heft.EntryError](err); ok && (entry.Part == heft.TaskPart || entry.Part == heft.EdgePart) {
		return nil, w.source.locate(err)
	}
	return problem, p.source.locate(err)
}

func (w *Workflow) addTask(t heft.Task, line int) {
	w.Tasks = bulk.Append(w.Tasks, t)
	w.source.note(heft.TaskPart, line)
}

func (w *Workflow) addEdge(e heft.Edge, line int) {
	w.Edges = bulk.Append(w.Edges, e)
	w.source.note(heft.EdgePart, line)
}

func (w *Workflow) readText(in *files.Input) error {
	w.Format = GraphText
	return graphtext.Read(in, graphtext.Sink{
		Task: func(device, line int) {
			t := heft.Task{Work: 1}
			if device >= 0 {
				t.Pin = new(device)
			}
			w.addTask(t, line)
		},
		Edge: func(from, to, line int) { w.addEdge(heft.Edge{From: from, To: to}, line) },
	})
}

var (
	workflowMembers = []string{"tasks", "edges", "schema", "workflow"}
	taskMembers     = []string{"id", "cost", "work", "pin", "name"}
	edgeMembers     = []string{"from", "to", "data"}
)

// jsonReader fills a workflow. Until resolve, the ends of its edges are symbols.
type jsonReader struct {
	*scanner
	w     *Workflow
	ids   symbols
	costs []float64 // scratch
}

func (w *Workflow) readJSON(s *scanner) error {
	r := &jsonReader{scanner: s, w: w}
	instance := &wfInstance{jsonReader: r}
	setFormat := func(f Format) {
		if w.Format != "" && w.Format != f {
			s.failf(`the file has both "tasks" or "edges", and the "workflow" of WfCommons`)
		}
		w.Format = f
	}
	s.members(workflowMembers, func(name string) {
		switch name {
		case "schema":
			s.checkSchema()
		case "tasks":
			setFormat(Native)
			s.array(r.task)
		case "edges":
			setFormat(Native)
			s.array(r.edge)
		case "workflow":
			setFormat(WfCommons)
			instance.read()
		}
	}, func(name string) {
		// Anything else describes the workflow, but a list is likely a misspelt "edges".
		if s.PeekKind() == '[' {
			s.unknown(name, workflowMembers[:3])
		} else {
			s.skip()
		}
	})
	if len(w.Tasks) == 0 {
		s.failf(`the file has no tasks: a workflow needs a list "tasks", or the "workflow" of WfCommons`)
	}
	if err := s.finish(); err != nil {
		return err
	}
	if err := r.resolve(); err != nil || w.Format == Native {
		return err
	}
	return instance.complete()
}

func (r *jsonReader) task() {
	var t heft.Task
	line, hasWork := 0, false
	r.only(taskMembers, func(name string) {
		if line == 0 {
			line = r.Line()
		}
		switch name {
		case "id":
			t.ID = r.ids.define(r.scanner, len(r.w.Tasks))
		case "cost":
			if r.PeekKind() == '0' {
				r.failf(`"cost" must be a list with one number for each device; a single number is "work"`)
			}
			r.costs = r.costs[:0]
			r.array(func() { r.costs = append(r.costs, r.number()) })
			t.Cost = append([]float64{}, r.costs...)
		case "work":
			t.Work, hasWork = r.number(), true
		case "pin":
			t.Pin = new(r.whole())
		default:
			r.skip()
		}
	})
	if t.ID == "" {
		r.failf(`the task has no "id"`)
	} else if hasWork == (t.Cost != nil) {
		r.failf(`task %.80q needs exactly one of "cost" and "work"`, t.ID)
	}
	r.w.addTask(t, line)
}

func (r *jsonReader) edge() {
	e := heft.Edge{From: undefined, To: undefined}
	r.only(edgeMembers, func(name string) {
		switch name {
		case "from":
			e.From = r.ids.of(r.id())
		case "to":
			e.To = r.ids.of(r.id())
		default:
			e.Data = r.number()
		}
	})
	if slices.Contains([]int{e.From, e.To}, undefined) {
		r.failf(`an edge needs both "from" and "to"`)
	}
	r.w.addEdge(e, r.Line())
}

func (r *jsonReader) resolve() error {
	for i := range r.w.Edges {
		e := &r.w.Edges[i]
		for _, end := range [...]*int{&e.From, &e.To} {
			task := r.ids.entries[*end]
			if task == undefined {
				return r.w.source.blame(heft.EdgePart, i, "unknown task %.80q: no task has that id", r.ids.names[*end])
			}
			*end = int(task)
		}
	}
	return nil
}
