package workload

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/rebalance"
)

func textFile(t *testing.T, name, text string) *files.Input {
	in, err := files.NewInput(name, strings.NewReader(text))
	if err != nil {
		t.Skip("the fuzzer has made a broken gzip header")
	}
	return in
}

func TestReadMETIS(t *testing.T) {
	plain := rebalance.Problem{
		Weights: []float64{1, 1, 1}, Owners: []int{0, 1, 1},
		Graph: &rebalance.Graph{Start: []int32{0, 1, 1, 2}, Neighbors: []int32{2, 0}},
	}
	weighted, full := plain, plain
	weighted.Weights = []float64{4, 0, 2.5}
	full.Weights, full.Sizes = weighted.Weights, []float64{7, 8, 12345678901}
	full.Graph = &rebalance.Graph{Start: plain.Graph.Start, Neighbors: plain.Graph.Neighbors, Weights: []float64{6, 6}}
	for text, want := range map[string]rebalance.Problem{
		"3 1\n3\n\n1": plain,
		"\n% title\n 3\t1 000\r\n3 \r\n%\r\n\r\n1 % last\r\n\n": plain,
		"3 1 10\n4 3\n\n0\n2.5 1\n":                             weighted,
		"3 1 111 1\n7 4 3 6\n8 0\n12345678901 2.5 1 6\n":        full,
	} {
		w, err := readMETIS(textFile(t, "g", text), textFile(t, "p", "0\n\n1\n1.0e0\n"))
		require.NoError(t, err, text)
		assert.Equal(t, want, w.Problem, text)
	}
}

func TestReadMETISRefuses(t *testing.T) {
	const graph, parts = "2 1\n2\n1\n", "0\n1\n"
	for want, texts := range map[string][2]string{
		"g: there is no graph in it":                           {"% nothing\n", parts},
		"g:1: want the header of a METIS graph":                {parts, graph},
		"g:1: 999999999999 vertices":                           {"999999999999 1\n", parts},
		"g:1: the format 012 is not":                           {"2 1 12\n", parts},
		"g:1: each vertex has 2 weights":                       {"2 1 10 2\n", parts},
		"g: the header promises 2 vertices, but the file ends": {"2 1\n2\n", parts},
		"g:4: the header promises only 2 vertices":             {"2 1\n\n2\n1\n", parts},
		"g: the header promises 2 edges":                       {"2 2\n2\n1\n", parts},
		"g:3: neighbour 0 is not a vertex":                     {"2 1\n1\n0\n", parts},
		`g:2: "-3" is not a number of 0 or more`:               {"2 1 1\n2 -3\n1 -3\n", parts},
		"g:2: the last neighbour has no edge weight":           {"2 1 1\n2\n1\n", parts},
		"g:2: the vertex has a size but no weight":             {"2 0 110\n2\n", parts},
		"g:3: weight 1e+200 is not between":                    {"2 0 10\n2\n1e200\n", parts},
		"g:2: vertex 1 lists 2, but vertex 2 (line 3)":         {"2 1 1\n2 5\n1 6\n", parts},
		"p: the partition does not fit the graph: it places 1": {graph, "0\n"},
		"p:3: the partition does not fit the graph":            {graph, "0\n1\n1\n"},
		"p:1: a partition file has one rank on each line":      {graph, graph},
		"p:2: 0.5 is not a rank":                               {graph, "0\n0.5\n"},
	} {
		w, err := readMETIS(textFile(t, "g", texts[0]), textFile(t, "p", texts[1]))
		if err == nil {
			_, err = w.Plan()
		}
		assert.ErrorContains(t, err, want)
	}
}

func TestReadItems(t *testing.T) {
	for _, text := range []string{
		"item,rank,weight\na,1,2.5\nb,0,4\n",
		"a 1 2.5\nb 0 4\n",
		"item,rank,weight\na,1,2.5\nb,0,4\nTotal,1,6.5\n",
		"Blocks of the wing\n\nWeight;Owner;Name;note\n2,5;1;a;x\n;;;\n4;0;b;y\n",
		"cell,rank,time (ms)\na,1,2500\nb,0,4000\nTotal,,6500\n",
		`[{"item": "a", "rank": 1, "weight": 2.5}, {"item": "b", "rank": 0, "weight": 4}]`,
	} {
		w, err := readTable(textFile(t, "f", text))
		require.NoError(t, err, text)
		assert.Equal(t, rebalance.Problem{Weights: []float64{2.5, 4}, Owners: []int{1, 0}}, w.Problem, text)
		assert.Equal(t, []string{"a", "b"}, w.names, text)
	}
}

func TestItemsAreToldFromTotalsAndComments(t *testing.T) {
	for rows, want := range map[string][]string{
		"read,0,2\nscale,0,1\nsum,1,4":          {"read", "scale", "sum"},
		"fft,0,1\nsum,0,1\nmax,0,1\ndot,1,1":    {"fft", "sum", "max", "dot"},
		"a,0,1\nb,1,1\nsum,1,2\nc,0,1":          {"a", "b", "sum", "c"},
		"#1,0,5\n# old,0,5\n#2,0,5\nb,1,5":      {"#1", "#2", "b"},
		"a,0,1\nall,1,1":                        {"a", "all"},
		"a,0,1\nb,1,1\ntotal,1,1":               {"a", "b", "total"},
		"a,0,1\nb,1,1\nSum,,2\nMean,-,1":        {"a", "b"},
		"a,2,1\nb,3,1\nSum,5,2":                 {"a", "b"},
		"a,0,1\nb,1,1\nGrand total,0,2\nMax,,1": {"a", "b"},
	} {
		w, err := readTable(textFile(t, "f", "item,rank,weight\n"+rows+"\n"))
		require.NoError(t, err, rows)
		assert.Equal(t, want, w.names, rows)
	}
}

func TestABrokenCellDoesNotMakeAnItemAComment(t *testing.T) {
	for _, separator := range []string{",", ";", " ", "\t"} {
		for _, row := range []string{"#1,n/a,5", "#1,0,n/a"} {
			text := strings.ReplaceAll("item,rank,weight\na,0,1\nb,1,2\n"+row+"\nc,1,1\n", ",", separator)
			_, err := readTable(textFile(t, "f", text))
			assert.ErrorContains(t, err, "f:4: ", text)
		}
	}
}

func TestCellsStayAsTheyAreUnlessTheyAreFormulas(t *testing.T) {
	for _, text := range []string{"-5", "+1_0", "-1_-2", "-1.5e-3", "-1,5", "-.5", "007", "1e3", "-", "a=b", ""} {
		assert.Equal(t, text, cell(text))
	}
	for _, text := range []string{"=1", "-1+2", "-A1", "+SUM(1)", "@a", "-2+3+cmd|' /C calc'!A0", "-1*2", " -1", "-e1"} {
		assert.Equal(t, "'"+text, cell(text))
	}
	assert.NotContains(t, cell("-1\n"), "\n")
}

func TestReadItemsRefuses(t *testing.T) {
	const head = "item,rank,weight\na,0,1\n"
	for want, text := range map[string]string{
		`but the header has ["item" "weight"]`:    "item,weight\na,1\n",
		"and this has 4: add a header":            "a,0,1,5\nb,1,2,5\n",
		"f:3: the weight is -2":                   head + "b,0,-2\n",
		"f:3: the item has no weight":             head + "b,0,\n",
		"f:3: the item has no name":               head + ",0,1\n",
		`f:3: item "a" is on line 2 too`:          head + "a,1,1\n",
		`f:4: "sum" may be an item or the totals`: head + "b,1,2\nsum,1,3\n",
		"f:3: ": head + "b,-1,1\n",
	} {
		_, err := readTable(textFile(t, "f", text))
		assert.ErrorContains(t, err, want)
	}
}

// planAndWrite takes a workload of few ranks through all that the command does.
func planAndWrite(t *testing.T, w *Workload) {
	if slices.Max(w.Owners) > 100 || w.numberRanks(nil, 0, "") != nil {
		return
	}
	plan, err := w.Plan()
	if err != nil {
		return
	}
	require.GreaterOrEqual(t, plan.After.Balance, plan.Before.Balance)
	w.WriteText(io.Discard, plan, false)
	require.NoError(t, w.WriteJSON(io.Discard, plan))
	require.NoError(t, w.WriteOwners(io.Discard, plan))
}

func FuzzMETIS(f *testing.F) {
	f.Add("4 3 111\n1 2 2 1\n1 5 1 1 3 2\n2 1 2 2 4 9\n0 1 3 9\n", "0\n0\n0\n1\n")
	f.Add("5 3 10\n3 2\n1 1 3\n4 2 4\n1 3\n5\n", "0\n0\n0\n2\n2\n")
	f.Fuzz(func(t *testing.T, graph, parts string) {
		if w, err := readMETIS(textFile(t, "g", graph), textFile(t, "p", parts)); err == nil {
			planAndWrite(t, w)
		}
	})
}

func FuzzItems(f *testing.F) {
	f.Add("item,rank,weight,size\na,0,3,1 kB\nb,0,2,2 MB\nc,2,1,0\n")
	f.Fuzz(func(t *testing.T, text string) {
		if w, err := readTable(textFile(t, "f", text)); err == nil {
			planAndWrite(t, w)
		}
	})
}
