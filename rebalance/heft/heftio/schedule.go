package heftio

import (
	"io"
	"slices"

	"github.com/outlierprobe/outlierprobe/rebalance/heft"
)

var placementMembers = []string{"id", "device", "start", "finish"}

// ReadSchedule reads a schedule of p from JSON, as "outlierprobe schedule" writes it,
// and validates it. Its tasks may be in any order. The name is for messages.
func ReadSchedule(name string, r io.Reader, p *heft.Problem) (*heft.Schedule, error) {
	in, from, err := open(name, r)
	if err != nil {
		return nil, err
	}
	s, w := &scanner{JSON: in.JSON()}, p.Workflow()
	tasks, lines := make(map[string]int, len(w.Tasks)), make([]int32, len(w.Tasks))
	for task := range w.Tasks {
		tasks[w.Name(task)] = task
	}
	schedule := &heft.Schedule{Tasks: make([]heft.Placement, len(w.Tasks))}
	last, hasMakespan := 0.0, false
	s.pick([]string{"tasks", "makespan", "schema"}, func(name string) {
		switch name {
		case "tasks":
			s.array(func() {
				id, at := readPlacement(s)
				switch task, known := tasks[id]; {
				case !known:
					s.failf("unknown task %.80q: the workflow has no task with that id", id)
				case lines[task] != 0:
					s.failf("task %.80q is placed twice", id)
				default:
					schedule.Tasks[task], lines[task], last = at, int32(s.Line()), max(last, at.Finish)
				}
			})
		case "makespan":
			schedule.Makespan, hasMakespan = s.number(), true
		default:
			s.checkSchema()
		}
	})
	if missing := slices.Index(lines, 0); missing >= 0 {
		s.failf("task %.80q is not placed", w.Name(missing))
	}
	if err := s.finish(); err != nil {
		return nil, err
	}
	if !hasMakespan {
		schedule.Makespan = last
	}
	from.lines[heft.TaskPart] = &lines
	if err := p.Validate(schedule); err != nil {
		return nil, from.locate(err)
	}
	return schedule, nil
}

func readPlacement(s *scanner) (id string, at heft.Placement) {
	found := 0
	s.pick(placementMembers, func(name string) {
		found++
		switch name {
		case "id":
			id = string(s.id())
		case "device":
			at.Device = s.whole()
		case "start":
			at.Start = s.number()
		default:
			at.Finish = s.number()
		}
	})
	if found < len(placementMembers) {
		s.failf(`a scheduled task needs "id", "device", "start" and "finish"`)
	}
	return id, at
}
