package heft

import (
	"math"
	"runtime"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// topology shows a platform's links to gonum. Its own graphs list neighbours in the
// order of a map, which would choose between equally quick routes at random.
type topology struct {
	neighbours [][]graph.Node
	hops       map[[2]int64]route // the quickest of parallel links
	meanData   float64
}

func (t *topology) From(id int64) graph.Nodes { return iterator.NewOrderedNodes(t.neighbours[id]) }

func (t *topology) Edge(from, to int64) graph.Edge {
	return simple.Edge{F: simple.Node(from), T: simple.Node(to)}
}

func (t *topology) Weight(from, to int64) (float64, bool) {
	hop, linked := t.hops[[2]int64{from, to}]
	return hop.time(t.meanData), linked
}

func (t *topology) add(from, to int, hop route) {
	ends := [2]int64{int64(from), int64(to)}
	old, parallel := t.hops[ends]
	if !parallel {
		t.neighbours[from] = append(t.neighbours[from], simple.Node(to))
	}
	if !parallel || hop.time(t.meanData) < old.time(t.meanData) {
		t.hops[ends] = hop
	}
}

// routesFrom returns the routes from one device to all devices; or nil, and a device that is out of reach.
func (t *topology) routesFrom(source, devices int) (routes []route, unreachable int) {
	tree := path.DijkstraFrom(simple.Node(source), t)
	distance, targets := make([]float64, devices), make([]int32, devices)
	for d := range devices {
		distance[d], targets[d] = tree.WeightTo(int64(d)), int32(d)
		if math.IsInf(distance[d], 1) {
			return nil, d
		}
	}
	// The farthest go first, since a path settles every node on it.
	bulk.SortByKey(targets, func(d int32) float64 { return -distance[d] })
	routes, known := make([]route, len(t.neighbours)), make([]bool, len(t.neighbours))
	for _, target := range targets {
		if known[target] {
			continue
		}
		nodes, _ := tree.To(int64(target))
		for i := 1; i < len(nodes); i++ {
			if from, to := nodes[i-1].ID(), nodes[i].ID(); !known[to] {
				hop := t.hops[[2]int64{from, to}]
				routes[to], known[to] = route{routes[from].latency + hop.latency, routes[from].perUnit + hop.perUnit}, true
			}
		}
	}
	return routes[:devices], 0
}

func routeLinks(p Platform, meanData float64) (network, error) {
	devices := len(p.Devices)
	t := &topology{make([][]graph.Node, devices+len(p.Switches)), map[[2]int64]route{}, meanData}
	for _, l := range p.Links {
		t.add(l.From, l.To, route{l.Latency, 1 / l.Bandwidth})
		t.add(l.To, l.From, route{l.Latency, 1 / l.Bandwidth})
	}
	n := network{routes: make([][]route, devices)}
	if routes, lost := t.routesFrom(0, devices); routes == nil {
		return n, blame(DevicePart, lost, "device %s is unreachable: no links lead to it from device %s", p.label(lost), p.label(0))
	}
	bulk.InParallel(devices, runtime.GOMAXPROCS(0), func(source int) { n.routes[source], _ = t.routesFrom(source, devices) })
	pairs := float64(devices * (devices - 1) / 2)
	for from, routes := range n.routes {
		for to, r := range routes[:from] {
			n.routes[to][from] = r
			n.mean = route{n.mean.latency + r.latency/pairs, n.mean.perUnit + r.perUnit/pairs}
		}
	}
	return n, nil
}
