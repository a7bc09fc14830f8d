package mincut

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
)

// ReadDIMACS reads a maximum flow problem in the DIMACS format, plain or gzipped:
//
//	c any comment
//	p max NODES ARCS
//	n SOURCE s
//	n SINK t
//	a FROM TO CAPACITY
//
// Node i of the file is node i-1 of the graph. Errors start with name and the line.
func ReadDIMACS(name string, r io.Reader) (*Graph, error) {
	in, err := files.NewInput(name, r)
	if err != nil {
		return nil, err
	}
	d := dimacs{source: -1, sink: -1}
	lines := in.Lines()
	var fields [][]byte
	for lines.Scan() {
		fields = fields[:0]
		for field := range bytes.FieldsSeq(lines.Bytes()) {
			fields = append(fields, field)
		}
		if err := d.readLine(fields); err != nil {
			return nil, lines.Blame(err)
		}
	}
	switch {
	case lines.Err() != nil:
		return nil, lines.Err()
	case d.source < 0 || d.sink < 0:
		return nil, fmt.Errorf(`%s: want the lines "p max NODES ARCS", "n SOURCE s" and "n SINK t"`, name)
	case d.arcs != d.declaredArcs:
		return nil, fmt.Errorf("%s: the problem line promises %d arcs, but there are %d", name, d.declaredArcs, d.arcs)
	}
	// This unit has no way to the sink: it only keeps the source on its own side.
	if err := d.graph.AddTerminals(d.source, 1, 0); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return d.graph, nil
}

type dimacs struct {
	graph              *Graph
	source, sink       int
	arcs, declaredArcs int64
}

func (d *dimacs) readLine(fields [][]byte) error {
	if len(fields) == 0 || fields[0][0]|0x20 == 'c' {
		return nil
	}
	switch kind := fields[0][0] | 0x20; {
	case kind == 'a' && len(fields) == 4 && d.source >= 0 && d.sink >= 0:
		return d.readArc(fields[1:])
	case d.graph == nil && kind == 'p' && len(fields) == 4 && bytes.EqualFold(fields[1], []byte("max")):
		return d.readProblem(fields[2:])
	case d.graph == nil:
		return errors.New(`want "p max NODES ARCS"`)
	case d.source >= 0 && d.sink >= 0:
		return errors.New(`want "a FROM TO CAPACITY"`)
	case kind == 'n' && len(fields) == 3 && d.source < 0 && bytes.EqualFold(fields[2], []byte("s")):
		return d.readTerminal(&d.source, fields[1])
	case kind == 'n' && len(fields) == 3 && d.sink < 0 && bytes.EqualFold(fields[2], []byte("t")):
		return d.readTerminal(&d.sink, fields[1])
	}
	return errors.New(`want one "n SOURCE s" and one "n SINK t" before the arcs`)
}

func (d *dimacs) readProblem(fields [][]byte) error {
	nodes, err := integer(fields[0], "number of nodes")
	if err != nil {
		return err
	}
	d.declaredArcs, err = integer(fields[1], "number of arcs")
	if err != nil {
		return err
	}
	d.graph, err = NewGraph(int(nodes))
	return err
}

func (d *dimacs) readTerminal(terminal *int, field []byte) (err error) {
	*terminal, err = d.node(field)
	if err == nil && d.source == d.sink {
		err = fmt.Errorf("node %s is both the source and the sink", field)
	}
	return err
}

func (d *dimacs) readArc(fields [][]byte) error {
	from, err := d.node(fields[0])
	if err != nil {
		return err
	}
	to, err := d.node(fields[1])
	if err != nil {
		return err
	}
	capacity, err := integer(fields[2], "capacity")
	if err != nil {
		return err
	}
	if err := checkCapacities(capacity, 0, 0, 0, MaxCapacity); err != nil {
		return err
	}
	d.arcs++
	g := d.graph
	switch {
	case from == d.sink || to == d.source:
		return nil // in no cut
	case from == d.source && to == d.sink:
		return g.AddTerminals(from, capacity, capacity)
	case from == d.source:
		return g.AddTerminals(to, capacity, 0)
	case to == d.sink:
		return g.AddTerminals(from, 0, capacity)
	}
	// An arc is often followed by its reverse, and the two can share an edge.
	if n := len(g.edges) - 1; n >= 0 && int(g.edges[n].from) == to && int(g.edges[n].to) == from && g.edges[n].backward == 0 {
		forward := g.edges[n].forward
		g.edges = g.edges[:n]
		return g.AddEdge(to, from, forward, capacity)
	}
	return g.AddEdge(from, to, capacity, 0)
}

func (d *dimacs) node(field []byte) (int, error) {
	id, err := integer(field, "node")
	if nodes := len(d.graph.terminals); err == nil && (id < 1 || id > int64(nodes)) {
		err = fmt.Errorf("node %d is not between 1 and %d", id, nodes)
	}
	return int(id - 1), err
}

func integer(field []byte, what string) (int64, error) {
	n, err := strconv.ParseInt(string(field), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("the %s %.40q is not a 64-bit integer", what, field)
	}
	return n, nil
}
