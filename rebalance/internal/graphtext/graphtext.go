// Package graphtext reads the task graph text: a line "V E", V lines with each
// task's device or -1, and E lines "from to".
package graphtext

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/rebalance/internal/dag"
)

// MaxDevices bounds the device numbers. Each becomes a thread, and Go ends a program that has 10,000.
const MaxDevices = 4096

// Sink takes each task and edge in turn, with its line.
type Sink struct {
	Task func(device, line int)
	Edge func(from, to, line int)
}

// CheckDevice says whether a task may have that device number.
func CheckDevice(device int) error {
	if device < -1 || device >= MaxDevices {
		return fmt.Errorf("the device must be from 0 to %d, or -1 for any CPU, not %d", MaxDevices-1, device)
	}
	return nil
}

type counts struct{ tasks, edges int }

// Read checks all but for cycles. It hides the header from the sink, so that nothing is
// allocated for what a file only claims to hold.
func Read(in *files.Input, sink Sink) error {
	var (
		claimed, held counts
		headerLine    int
		numbers       []int
		err           error
	)
	lines := in.Lines()
	for lines.Scan() {
		numbers, err = appendNumbers(numbers[:0], lines.Bytes())
		if err == nil && len(numbers) == 0 {
			continue
		}
		switch {
		case headerLine == 0 && len(numbers) != 2:
			err = errors.New(`expected a header with the numbers of tasks and of edges, as in "4 3"; a title needs a # before it`)
		case headerLine == 0:
			claimed, headerLine = counts{numbers[0], numbers[1]}, lines.Number
			if tooLarge := dag.CheckSize(claimed.tasks, claimed.edges); tooLarge != nil {
				err = fmt.Errorf("in the header, %w", tooLarge)
			}
		case err != nil:
		case held.tasks < claimed.tasks && len(numbers) != 1:
			err = fmt.Errorf("expected one number, the device of task %d: the header claims %d tasks", held.tasks, claimed.tasks)
		case held.tasks < claimed.tasks:
			err = CheckDevice(numbers[0])
			sink.Task(numbers[0], lines.Number)
			held.tasks++
		case held.edges == claimed.edges:
			err = fmt.Errorf("the file goes on after the %d tasks and %d edges that its header claims", claimed.tasks, claimed.edges)
		case len(numbers) != 2:
			err = fmt.Errorf(`expected an edge, "from to", after the %d tasks that the header claims`, claimed.tasks)
		default:
			err = dag.CheckEdge(claimed.tasks, numbers[0], numbers[1])
			sink.Edge(numbers[0], numbers[1], lines.Number)
			held.edges++
		}
		if err != nil {
			return lines.Blame(err)
		}
	}
	switch {
	case lines.Err() != nil:
		return lines.Err()
	case headerLine == 0:
		return fmt.Errorf("%s: the file is empty", in.Name)
	case held != claimed:
		return in.At(headerLine, fmt.Errorf("the header claims %d tasks and %d edges, but the file holds %d and %d",
			claimed.tasks, claimed.edges, held.tasks, held.edges))
	}
	return nil
}

func appendNumbers(numbers []int, line []byte) ([]int, error) {
	line, _, _ = bytes.Cut(line, []byte("#"))
	for field := range bytes.FieldsFuncSeq(line, isSeparator) {
		number, err := strconv.Atoi(string(field))
		if err != nil {
			return nil, fmt.Errorf("%.40q is not a whole number within range", field)
		}
		numbers = append(numbers, number)
	}
	return numbers, nil
}

func isSeparator(r rune) bool {
	return r == ' ' || r == '\t' || r == ',' || r == ';' || r == '"' || r == '\u00a0'
}
