package workload

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/rebalance"
)

// readMETIS reads a graph file and a partition file of METIS.
func readMETIS(graph, parts *files.Input) (*Workload, error) {
	w := &Workload{Title: graph.Name, items: origin{file: graph.Name}, owners: origin{file: parts.Name}}
	if err := w.readGraph(graph); err != nil {
		return nil, err
	}
	if err := w.readParts(parts); err != nil {
		return nil, err
	}
	return w, nil
}

// header is a graph file's first line: "vertices edges [fmt [ncon]]".
type header struct {
	vertices, edges             int
	sizes, weights, edgeWeights bool // the three digits of fmt
}

func parseHeader(numbers []float64) (h header, err error) {
	if len(numbers) < 2 || len(numbers) > 4 || slices.ContainsFunc(numbers, func(v float64) bool { return v != math.Trunc(v) }) {
		return h, errors.New(`want the header of a METIS graph, "VERTICES EDGES [FMT [NCON]]"`)
	}
	numbers = append(numbers, 0, 0)
	if numbers[0] < 1 || numbers[0] > rebalance.MaxItems || numbers[1] > rebalance.MaxEdges {
		return h, fmt.Errorf("%.0f vertices and %.0f edges: a graph has 1 to %d vertices and at most %d edges",
			numbers[0], numbers[1], rebalance.MaxItems, rebalance.MaxEdges)
	}
	format := fmt.Sprintf("%03.0f", numbers[2])
	if len(format) != 3 || strings.Trim(format, "01") != "" {
		return h, fmt.Errorf("the format %s is not three digits of 0 or 1", format)
	}
	if numbers[3] > 1 {
		return h, fmt.Errorf("each vertex has %.0f weights, and a plan balances only one", numbers[3])
	}
	return header{int(numbers[0]), int(numbers[1]), format[0] == '1', format[1] == '1', format[2] == '1'}, nil
}

func (w *Workload) readGraph(in *files.Input) error {
	var h header
	var blanks int
	err := eachLine(in, func(line int, numbers []float64) (err error) {
		switch {
		case len(numbers) == 0 && (h.vertices == 0 || len(w.Weights) == h.vertices || h.sizes || h.weights):
			return nil // cannot be a vertex
		case h.vertices == 0:
			h, err = parseHeader(numbers)
			w.reserve(h)
			return err
		case len(w.Weights) == h.vertices:
			return fmt.Errorf("the header promises only %d vertices; empty lines count as vertices, and there are %d", h.vertices, blanks)
		case len(numbers) == 0:
			blanks++
		}
		w.items.lines = append(w.items.lines, int32(line))
		return w.addVertex(h, numbers)
	})
	switch {
	case err != nil:
		return err
	case h.vertices == 0:
		return fmt.Errorf("%s: there is no graph in it", in.Name)
	case len(w.Weights) < h.vertices:
		return fmt.Errorf("%s: the header promises %d vertices, but the file ends after %d", in.Name, h.vertices, len(w.Weights))
	case len(w.Graph.Neighbors) != 2*h.edges:
		return fmt.Errorf("%s: the header promises %d edges, each listed at both ends, but the vertices list %d neighbours, not %d",
			in.Name, h.edges, len(w.Graph.Neighbors), 2*h.edges)
	}
	return nil
}

// reserve trusts the header only so far, since a short file can promise anything.
func (w *Workload) reserve(h header) {
	const trusted = 1 << 24
	vertices, entries := min(h.vertices, trusted), min(2*h.edges, 4*trusted)
	w.Graph = &rebalance.Graph{Start: make([]int32, 1, vertices+1), Neighbors: make([]int32, 0, entries)}
	w.Weights, w.items.lines = make([]float64, 0, vertices), make([]int32, 0, vertices)
}

func (w *Workload) addVertex(h header, numbers []float64) error {
	if h.sizes {
		w.Sizes, numbers = append(w.Sizes, numbers[0]), numbers[1:]
	}
	weight := 1.0
	if h.weights {
		if len(numbers) == 0 {
			return errors.New("the vertex has a size but no weight")
		}
		weight, numbers = numbers[0], numbers[1:]
	}
	w.Weights = append(w.Weights, weight)
	g, step := w.Graph, 1
	if h.edgeWeights {
		step = 2
	}
	if len(numbers)%step != 0 {
		return errors.New("the last neighbour has no edge weight")
	}
	if len(g.Neighbors)+len(numbers)/step > 2*rebalance.MaxEdges {
		return fmt.Errorf("more than the limit of %d edges", rebalance.MaxEdges)
	}
	for i := 0; i < len(numbers); i += step {
		to := numbers[i]
		if to < 1 || to > float64(h.vertices) || to != float64(int32(to)) {
			return fmt.Errorf("neighbour %s is not a vertex: they are numbered from 1 to %d", display.Number(to), h.vertices)
		}
		g.Neighbors = append(g.Neighbors, int32(to)-1)
		if h.edgeWeights {
			g.Weights = append(g.Weights, numbers[i+1])
		}
	}
	g.Start = append(g.Start, int32(len(g.Neighbors)))
	return nil
}

func (w *Workload) readParts(in *files.Input) error {
	vertices := len(w.Weights)
	w.Owners, w.owners.lines = make([]int, 0, vertices), make([]int32, 0, vertices)
	err := eachLine(in, func(line int, numbers []float64) error {
		switch {
		case len(numbers) == 0:
			return nil
		case len(numbers) > 1:
			return fmt.Errorf("a partition file has one rank on each line, and this line has %d numbers", len(numbers))
		case numbers[0] >= rebalance.MaxRanks || numbers[0] != math.Trunc(numbers[0]):
			return fmt.Errorf("%s is not a rank from 0 to %d", display.Number(numbers[0]), rebalance.MaxRanks-1)
		case len(w.Owners) == vertices:
			return fmt.Errorf("the partition does not fit the graph: %s has only %d vertices", w.Title, vertices)
		}
		w.Owners, w.owners.lines = append(w.Owners, int(numbers[0])), append(w.owners.lines, int32(line))
		return nil
	})
	if err == nil && len(w.Owners) < vertices {
		err = fmt.Errorf("%s: the partition does not fit the graph: it places %d vertices, and %s has %d", in.Name, len(w.Owners), w.Title, vertices)
	}
	return err
}

// eachLine passes the numbers of every line but the comments. They are finite, and not negative.
func eachLine(in *files.Input, use func(line int, numbers []float64) error) error {
	lines := in.Lines()
	var numbers []float64
	for lines.Scan() {
		var comment bool
		var err error
		numbers, comment, err = appendNumbers(numbers[:0], lines.Bytes())
		if err == nil && (!comment || len(numbers) > 0) {
			err = use(lines.Number, numbers)
		}
		if err != nil {
			return lines.Blame(err)
		}
	}
	return lines.Err()
}

// appendNumbers reads up to the end of line or a comment. Nearly all of a graph is short
// whole numbers, and reading those here is several times faster than strconv.
func appendNumbers(numbers []float64, line []byte) (_ []float64, comment bool, err error) {
	isBlank := func(c byte) bool { return c == ' ' || c == '\t' }
	for i := 0; i < len(line); i++ {
		if isBlank(line[i]) {
			continue
		}
		start, whole := i, 0
		for ; i < len(line) && line[i]-'0' <= 9; i++ {
			whole = 10*whole + int(line[i]-'0')
		}
		if (i == len(line) || isBlank(line[i])) && i-start <= 9 {
			numbers = append(numbers, float64(whole))
			continue
		}
		if line[start] == '%' || line[start] == '#' {
			return numbers, true, nil
		}
		for i < len(line) && !isBlank(line[i]) {
			i++
		}
		value, err := strconv.ParseFloat(string(line[start:i]), 64)
		if err != nil || !(value >= 0 && value <= math.MaxFloat64) {
			return nil, false, fmt.Errorf("%.40q is not a number of 0 or more", line[start:i])
		}
		numbers = append(numbers, value)
	}
	return numbers, false, nil
}
