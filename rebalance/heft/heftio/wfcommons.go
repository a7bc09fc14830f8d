package heftio

import (
	"slices"

	"github.com/outlierprobe/outlierprobe/rebalance/heft"
)

// wfInstance reads WfFormat 1.5, in which the graph is under workflow.specification and
// the run times are under workflow.execution.
type wfInstance struct {
	*jsonReader
	files           symbols
	sizes           []float64       // by the entry of a file
	inputs, outputs [][]int32       // by task: symbols of files, sorted and distinct
	runtimes        map[int]float64 // by the symbol of a task
}

var wfTaskMembers = []string{"id", "parents", "children", "inputFiles", "outputFiles"}

func (r *wfInstance) read() {
	r.runtimes = map[int]float64{}
	r.pick([]string{"specification", "execution", "tasks", "jobs"}, func(name string) {
		switch name {
		case "specification":
			r.pick([]string{"tasks", "files"}, func(name string) {
				if name == "tasks" {
					r.array(r.task)
				} else {
					r.array(r.file)
				}
			})
		case "execution":
			r.pick([]string{"tasks"}, func(string) { r.array(r.execution) })
		default:
			r.failf("this WfCommons workflow is older than schema 1.5, which is the one that is read")
		}
	})
}

func (r *wfInstance) task() {
	var (
		t     heft.Task
		line  int
		lists = map[string][]int32{}
	)
	r.pick(wfTaskMembers, func(name string) {
		if name == "id" {
			t.ID, line = r.ids.define(r.scanner, len(r.w.Tasks)), r.Line()
			return
		}
		table := &r.files
		if name == "parents" || name == "children" {
			table = &r.ids
		}
		var list []int32
		r.array(func() { list = append(list, int32(table.of(r.id()))) })
		slices.Sort(list)
		lists[name] = slices.Compact(list)
	})
	if t.ID == "" {
		r.failf(`the task has no "id"`)
	}
	self := r.ids.of([]byte(t.ID))
	for _, parent := range lists["parents"] {
		r.w.addEdge(heft.Edge{From: int(parent), To: self}, line)
	}
	for _, child := range lists["children"] {
		r.w.addEdge(heft.Edge{From: self, To: int(child)}, line)
	}
	r.w.addTask(t, line)
	r.inputs, r.outputs = append(r.inputs, lists["inputFiles"]), append(r.outputs, lists["outputFiles"])
}

func (r *wfInstance) file() {
	symbol, size := r.measured(&r.files, "sizeInBytes")
	if entry := r.files.entries[symbol]; entry != undefined && r.sizes[entry] != size {
		r.failf("file %.80q has two different sizes", r.files.names[symbol])
	}
	r.files.entries[symbol], r.sizes = int32(len(r.sizes)), append(r.sizes, size)
}

func (r *wfInstance) execution() {
	symbol, seconds := r.measured(&r.ids, "runtimeInSeconds")
	if _, repeated := r.runtimes[symbol]; repeated {
		r.failf("task %.80q has two run times", r.ids.names[symbol])
	}
	r.runtimes[symbol] = seconds
}

// measured reads an object with an id and one quantity.
func (r *wfInstance) measured(table *symbols, quantity string) (symbol int, value float64) {
	found := 0
	r.pick([]string{"id", quantity}, func(name string) {
		found++
		if name == "id" {
			symbol = table.of(r.id())
			return
		}
		value = r.number()
		if value < 0 {
			r.failf("%q is negative: %v", quantity, value)
		}
	})
	if found < 2 {
		r.failf(`the entry needs both "id" and %q`, quantity)
		return table.of(nil), 0
	}
	return symbol, value
}

// complete gives the tasks their work and the edges their data. An edge may be listed
// by the parent, by the child or by both.
func (r *wfInstance) complete() error {
	w := r.w
	for i := range w.Tasks {
		seconds, known := r.runtimes[r.ids.of([]byte(w.Tasks[i].ID))]
		if !known {
			return w.source.blame(heft.TaskPart, i, `task %.80q has no "runtimeInSeconds" under workflow.execution.tasks`, w.Tasks[i].ID)
		}
		w.Tasks[i].Work = seconds
	}
	listed, lines, seen := w.Edges, w.source.lines[heft.EdgePart], map[heft.Edge]bool{}
	w.Edges = nil
	delete(w.source.lines, heft.EdgePart)
	for i, e := range listed {
		if seen[e] {
			continue
		}
		seen[e] = true
		for _, file := range intersection(r.outputs[e.From], r.inputs[e.To]) {
			if entry := r.files.entries[file]; entry != undefined {
				e.Data += r.sizes[entry]
			} else if len(r.sizes) > 0 { // the schema lets the whole list be left out
				return w.source.blame(heft.TaskPart, e.From, "file %.80q has no size under workflow.specification.files", r.files.names[file])
			}
		}
		w.addEdge(e, int((*lines)[i]))
	}
	return nil
}

// intersection searches the longer of two sorted lists, so that a task with many children costs little for each.
func intersection(a, b []int32) []int32 {
	if len(a) > len(b) {
		a, b = b, a
	}
	return slices.DeleteFunc(slices.Clone(a), func(x int32) bool {
		_, found := slices.BinarySearch(b, x)
		return !found
	})
}
