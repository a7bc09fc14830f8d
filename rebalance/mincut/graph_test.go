package mincut

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGraphAgreesWithReference(t *testing.T) {
	var g Graph // reused, as Reset allows
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 1))
		p := plain{n: 1 + r.IntN([]int{9, 40, 200}[seed%3])}
		most := []int64{2, 10, 1000, 1 << 29, 1 << 50}[r.IntN(5)]
		reach := []int{3, p.n}[r.IntN(2)] // short edges make long paths
		require.NoError(t, g.Reset(p.n))
		for range r.IntN(5 * p.n) {
			v := r.IntN(p.n)
			w, forward, backward := (v+r.IntN(reach))%p.n, r.Int64N(most), r.Int64N(most)*r.Int64N(2)
			p.addEdge(v, w, forward, backward)
			require.NoError(t, g.AddEdge(v, w, forward, backward))
		}
		for range 1 + r.IntN([]int{6, 2 * p.n}[r.IntN(2)]) {
			v, source, sink := r.IntN(p.n), r.Int64N(8*most)*r.Int64N(2), r.Int64N(8*most)*r.Int64N(2)
			p.addTerminals(v, source, sink)
			require.NoError(t, g.AddTerminals(v, source, sink))
		}
		cut, err := g.Solve()
		require.NoError(t, err)
		p.requireExact(t, cut)
	}
}

func TestGraphRefuses(t *testing.T) {
	_, err := NewGraph(MaxNodes + 1)
	require.ErrorIs(t, err, ErrTooLarge)
	_, err = NewGraph(-1)
	require.EqualError(t, err, "a graph cannot have -1 nodes")

	g, err := NewGraph(3)
	require.NoError(t, err)
	require.EqualError(t, g.AddEdge(0, 1, 2, -3), "edge from 0 to 1: negative capacity -3")
	require.ErrorIs(t, g.AddTerminals(0, -1, 0), ErrNegative)
	require.ErrorIs(t, g.AddEdge(0, 1, MaxCapacity+1, 0), ErrTooLarge)
	require.ErrorContains(t, g.AddEdge(0, 3, 1, 1), "the graph has 3 nodes")
	require.ErrorContains(t, g.AddTerminals(-1, 1, 1), "the graph has 3 nodes")
}

func TestGraphNeverOverflows(t *testing.T) {
	g, err := NewGraph(6)
	require.NoError(t, err)
	for pairs := range 3 {
		cut, err := g.Solve()
		require.NoError(t, err)
		assert.Equal(t, int64(pairs)*MaxCapacity, cut.Flow)
		require.NoError(t, g.AddTerminals(2*pairs, MaxCapacity, 0))
		require.NoError(t, g.AddEdge(2*pairs, 2*pairs+1, MaxCapacity, MaxCapacity))
		require.NoError(t, g.AddTerminals(2*pairs+1, 0, MaxCapacity))
	}
	require.ErrorIs(t, g.AddTerminals(0, 1, 0), ErrTooLarge)
	_, err = g.Solve()
	require.ErrorIs(t, err, ErrTooLarge)
}

func TestExcessThatGathersInOneNodeDoesNotOverflow(t *testing.T) {
	for _, most := range []int64{math.MaxInt32, MaxCapacity} {
		g, err := NewGraph(5)
		require.NoError(t, err)
		for v := range 3 {
			require.NoError(t, g.AddTerminals(v, most, 0))
			require.NoError(t, g.AddEdge(v, 3, most, 0))
		}
		require.NoError(t, g.AddEdge(3, 4, 7, 0))
		require.NoError(t, g.AddTerminals(4, 0, 9))
		cut, err := g.Solve()
		require.NoError(t, err)
		assert.Equal(t, &Cut{Flow: 7, Capacity: 7, SourceSide: []bool{true, true, true, true, false}}, cut)
	}
}

const smallDIMACS = `c with a pair of opposite arcs, one from source to sink, and two that no cut holds
p max 4 9
n 4 t
n 1 s

a 1 2 5
a 1 3 1
a 2 3 2
a 3 2 7
a 2 4 1
a 3 4 9
a 1 4 10
a 4 2 50
a 3 1 50
`

func TestReadDIMACS(t *testing.T) {
	for _, text := range []string{
		smallDIMACS,
		strings.ToUpper(smallDIMACS),
		"\ufeff" + strings.NewReplacer("\n", " \r\n", " ", "\t").Replace(smallDIMACS),
	} {
		g, err := ReadDIMACS("small.max", strings.NewReader(text))
		require.NoError(t, err)
		cut, err := g.Solve()
		require.NoError(t, err)
		assert.Equal(t, &Cut{Flow: 14, Capacity: 14, SourceSide: []bool{true, true, false, false}}, cut)
	}
}

func TestReadDIMACSRefuses(t *testing.T) {
	const head = "p max 3 1\nn 1 s\nn 3 t\n"
	for text, want := range map[string]string{
		"":                          `f: want the lines "p max NODES ARCS"`,
		"p min 3 1":                 `f:1: want "p max NODES ARCS"`,
		"p max 999999999999 1":      "f:1: a graph of 999999999999 nodes is too large",
		"p max 3 1\nn 1 s\nn 1 t":   "f:3: node 1 is both the source and the sink",
		"p max 3 1\nn 1 s\na 1 2 3": `f:3: want one "n SOURCE s" and one "n SINK t"`,
		head:                        "f: the problem line promises 1 arcs, but there are 0",
		head + "a 1 2 -4":           "f:4: negative capacity -4",
		head + "a 3 2 -4":           "f:4: negative capacity -4",
		head + "a 1 2 0.5":          `f:4: the capacity "0.5" is not a 64-bit integer`,
		head + "a 0 2 4":            "f:4: node 0 is not between 1 and 3",
		head + "a 1 2":              `f:4: want "a FROM TO CAPACITY"`,
	} {
		_, err := ReadDIMACS("f", strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}

func FuzzReadDIMACS(f *testing.F) {
	f.Add("a 1 2 5\na 2 3 2\na 3 2 7\na 3 6 9")
	f.Fuzz(func(t *testing.T, arcs string) {
		_, _ = ReadDIMACS("f", strings.NewReader("p max 6 4\n"+arcs))
		g, err := ReadDIMACS("f", strings.NewReader("p max 6 4\nn 1 s\nn 6 t\n"+arcs))
		if err != nil {
			return
		}
		if cut, err := g.Solve(); err == nil {
			require.True(t, cut.SourceSide[0] && !cut.SourceSide[5] && cut.Flow >= 0)
		}
	})
}
