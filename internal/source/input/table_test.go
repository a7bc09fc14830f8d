package input

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
	"github.com/outlierprobe/outlierprobe/profile"
)

func init() { testenv.SeedProperties() }

const cleanTable = "rank,size\n0,4096\n1,1536.5\n2,2048\n3,1048576\n"

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.String()
}

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

func TestOneTableSavedInManyWays(t *testing.T) {
	with := func(oldAndNew ...string) string { return strings.NewReplacer(oldAndNew...).Replace(cleanTable) }
	for name, text := range map[string]string{
		"clean":              cleanTable,
		"semicolons":         with(",", ";"),
		"decimal commas":     with(",", ";", ".", ","),
		"tabs":               with(",", "\t"),
		"tabs and commas":    with(",", "\t", ".", ","),
		"runs of tabs":       with(",", "\t\t", "rank,", "rank\t"),
		"spaces":             with(",", "   "),
		"spaces, commas":     with(",", " ", ".", ","),
		"padded":             with(",", " , ", "\n", " \n"),
		"CRLF":               with("\n", "\r\n"),
		"CR":                 with("\n", "\r"),
		"no last line end":   strings.TrimSpace(cleanTable),
		"byte order mark":    "\ufeff" + cleanTable,
		"UTF-16LE":           utf16(t, unicode.LittleEndian, with(",", "\t", "\n", "\r\n")),
		"UTF-16BE":           utf16(t, unicode.BigEndian, cleanTable),
		"gzip":               gzipped(t, cleanTable),
		"capitals":           strings.ToUpper(cleanTable),
		"titles":             "Sizes per rank, run 12\nExported,2027\n\n" + cleanTable,
		"padded titles":      "sep=,\nResults,\n,\nWho,What\n" + cleanTable + ",\n,\n",
		"aligned titles":     "Bytes per rank\nRun 12\n" + with(",", " "),
		"comments":           "# made today\n" + with("2,2048\n", "\n# a remark\n2,2048 # slow\n"),
		"units row":          with("size\n", "size\n-,B\n"),
		"totals":             cleanTable + "Total,1056256.5\nMean,264064\n",
		"quotes":             `"rank","size"` + "\n" + `"0","4,096"` + "\n" + `"1","1,536.5"` + "\n" + `"2","2,048"` + "\n" + `"3","1,048,576"`,
		"thousands points":   "rank;size\n0;4.096\n1;1.536,5\n2;2.048\n3;1.048.576\n",
		"thousands spaces":   "rank;size\n0;4\u00a0096\n1;1 536,5\n2;2'048\n3;1\u202f048\u202f576\n",
		"units":              "rank,size\n0,4 KiB\n1,1.5365 kB\n2,2048 B\n3,1MiB\n",
		"aligned units":      "rank size\n0 4 KiB\n1 1536.5\n2 2K\n3 1 mib\n",
		"any order":          "size,rank\n1048576,3\n4096,0\n2048,2\n1536.5,1\n",
		"remarks":            "rank,size,remark\n0,4096,\"a, \"\"b\"\"\nc\"\n1,1536.5,\n2,2048\n3,1048576,ok\n",
		"offset":             ",,\n,rank,size\n,0,4096\n,1,1536.5\n,2,2048\n,3,1048576\n",
		"messages":           "rank,tag,size\n3,7,1048000\n0,7,4096\n1,7,1536.5\n2,9,2000\n3,9,576\n2,9,48\n",
		"joined files":       with("2,2048", "rank,size\n2,2048"),
		"Markdown":           "```\n| rank | size |\n|---:|---|\n| 0 | 4096 |\n| 1 | 1536.5 |\n| 2 | 2048 |\n| 3 | 1048576 |\n```\n",
		"pandas":             ",rank,size\n7,0.0,4096.0\n5,1.0,1536.5\n6,2.0,2048.0\n9,3.0,1.048576e+06\n",
		"pandas twice":       ",Unnamed: 0,rank,size\n0,0,0,4096\n1,1,1,1536.5\n2,2,2,2048\n3,3,3,1048576\n",
		"pandas index":       ",size\n3,1048576\n0,4096\n2,2048\n1,1536.5\n",
		"pandas series":      ",0\n0,4096\n1,1536.5\n2,2048\n3,1048576\n",
		"pandas printed":     "   rank     size\n0     0   4096.0\n1     1   1536.5\n2     2   2048.0\n3     3  1048576.0\n",
		"R":                  "\"\",\"size\"\n\"1\",4096\n\"2\",1536.5\n\"3\",2048\n\"4\",1048576\n",
		"numpy":              "# rank size\n0.000e+00 4.096e+03\n1.000e+00 1.5365e+03\n2.000e+00 2.048e+03\n3.000e+00 1.048576e+06\n",
		"another name":       "worker,size\n1,1536.5\n0,4096\n2,2048\n3,1048576\n",
		"no header":          with("rank,size\n", ""),
		"a fact above":       "# Source: Oslo\n" + with("rank,size\n", "", ",", " "),
		"Fortran":            "           0   4096.00000\n           1  0.15365D+04\n           2   2.048E+003\n           3   1048576.\n",
		"Fortran labels":     " rank 1 size 1536.5\n rank 0 size 4096\n rank 3: size 1048576\n rank 2 size 2048\n",
		"labelled ranks":     "rank1 1536.5\nrank0 4096\nrank3 1048576\nrank2 2048\n",
		"wc":                 "4096 a.dat\n1536.5 b.dat\n2048 c.dat\n1048576 d.dat\n1056256.5 total\n",
		"no-break header":    with("rank,", "rank\u00a0", ",", " "),
		"words in names":     "MPI rank size\n0 4096\n1 1536.5\n2 2048\n3 1048576\n",
		"list":               "4096\n1536.5\n\n2048\n1048576\n",
		"list, commented":    "4096\n\n# the rest\n1536.5\n2048\n1048576",
		"JSON by name":       `{"rank_1": 1536.5, "rank_0": 4096, "rank_2": 2048, "rank_3": 1048576}`,
		"JSON beside a list": `{"shape": [2, 2], "rows": [{"size": 4096}, {"size": 1536.5}, {"size": 2048}, {"size": 1048576}]}`,
		"list, named":        "Size\n4096\n1536.5\n2048\n1048576\n",
		"list, titled":       "My sizes\n\n4096\n1536.5\n2048\n1048576\n",
		"list with commas":   "size\n4096\n1536,5\n2048\n1048576\n",
		"list with units":    "4 KiB\n1536.5 B\n2 KiB\n1 MiB\n",
		"one line":           "4096 1536.5 2048 1048576\n",
		"one line, commas":   "4096, 1536.5, 2048, 1048576",
		"JSON list":          "[4096, 1536.5,\n2048, 1048576]",
		"JSON pairs":         "[[1, 1536.5], [0, 4096], [2, 2048], [3, 1048576]]",
		"JSON rows":          `[["rank", "size"], [1, 1536.5], [0, 4096], [2, 2048], [3, 1048576]]`,
		"JSON records":       `[{"rank": 1, "size": 1536.5}, {"size": "4 KiB", "rank": 0}, {"rank": 2, "size": 2048, "x": [1]}, {"rank": 3, "size": 1048576}]`,
		"JSON lines":         "{\"rank\":0,\"size\":4096}\n\n{\"rank\":1,\"size\":1536.5}\r\n{\"rank\":2,\"size\":2048}\n{\"rank\":3,\"size\":1048576}\n",
		"JSON wrapped":       `{"job": "a", "data": [{"size": 4096}, {"size": 1536.5}, {"size": 2048}, {"size": 1048576}]}`,
		"JSON columns":       `{"size": [1536.5, 4096, 2048, 1048576], "rank": [1, 0, 2, 3]}`,
		"JSON by rank":       `{"1": 1536.5, "0": 4096, "2": 2048, "3": 1048576}`,
		"JSON of pandas":     `{"rank": {"0": 1, "1": 0, "2": 2, "3": 3}, "size": {"0": 1536.5, "1": 4096, "2": 2048, "3": 1048576}}`,
		"JSON index":         `{"0": {"size": 4096}, "1": {"size": 1536.5}, "2": {"size": 2048}, "3": {"size": 1048576}}`,
		"JSON split":         `{"columns": ["size"], "index": [1, 0, 2, 3], "data": [[1536.5], [4096], [2048], [1048576]]}`,
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, []profile.Metric{profile.BareSize.Of(4096, 1536.5, 2048, 1048576)}, mustRead(t, text).Metrics)
		})
	}
}

// Rows past the first thousand are read by other code.
func TestLongTableIsReadAsAShortOne(t *testing.T) {
	const ranks = 30_000
	for name, layout := range map[string][]string{
		"CSV":      {"rank,size,remark\n", "%d,%d.5,\n", "\"%d\", \"%d.5\",\"a\n1,2,b\"\n\n", "# 1,2\n%d,%d.5 B\r\n,,\n", "rank,size,remark\n%d,%d50e-02,c\r"},
		"numbers":  {"rank;size\r\n", "%d;%d,5\r\n", "%d; %d,500000000000000000\n", "%d;%d5E-01\r", "Total;7\n%d;%d,5;\n"},
		"plain":    {"size,pid,rank\n", "%[2]d.5,9,%[1]d\n"},
		"quoted":   {"rank,size\n", "%d,\"%d,5\"\n"},
		"Fortran":  {"", "%8d %8d.5\n", " %d\t%d.5 # 3\n", "%d %d.50D+00 \n", "   \n%d %d.5 B\n", "%d %d.5E+000\n"},
		"only CRs": {"rank,size\r", "%d,%d.5\r"},
	} {
		var text strings.Builder
		text.WriteString(layout[0])
		want := make([]float64, ranks)
		for i := range ranks {
			rank := i * 7 % ranks
			want[rank] = float64(i) + 0.5
			fmt.Fprintf(&text, layout[1+i%(len(layout)-1)], rank, i)
		}
		assert.True(t, slices.Equal(want, mustRead(t, text.String()).Values(profile.BareSize)), name)

		line := 1 + len(regexp.MustCompile(`\r\n?|\n`).FindAllStringIndex(text.String(), -1))
		_, err := readText(text.String() + "1 2;3,4 5;6,7 x")
		assert.ErrorContains(t, err, fmt.Sprintf("in:%d: ", line), name)
	}
}

func TestMissingRankIsNeverZero(t *testing.T) {
	for _, text := range []string{
		"rank,size\n0,5\n2,7\n", "rank,size\n0,5\n1,\n2,7\n", "rank size\n0 5\n1 n/a\n2 7\n", "0 5\n2 7\n",
		"rank,size\n0,5\n1,3\n1,\n2,7\n", "5\nNA\n7\n", "5\n#N/A\n7\n", "size\n5\n\"\"\n7\n", "5,,7", "[5, null, 7]",
		`[{"size": 5}, {}, {"size": 7}]`,
	} {
		assert.Equal(t, []float64{5, absent, 7}, values(mustRead(t, text).Values(profile.BareSize)), text)
	}
}

func TestAmbiguousOrDamagedTable(t *testing.T) {
	long := "rank,size\n" + strings.Repeat("0,1\n", 2000)
	for text, want := range map[string]string{
		"":                                                 "in: the file is empty",
		"rank,size\n":                                      "in:1: found no row with a number",
		"PK\x03\x04":                                       "save the sheet as CSV",
		"1\x00\n\x002\x00\n\x00":                           "UTF-16 without a byte order mark",
		"rank,size\n0,5\n1":                                "in:3: the row has only 1 of the 2 columns",
		"0,10\n1,20\n2":                                    "in:3: the row has only 1 of the 2 columns",
		long + "1,5,6\n":                                   "in:2002: the row has 3 cells",
		long + "1,x\n":                                     `in:2002: size: "x" is not a number`,
		"rank,size\n0,1,500\n1,2,700\n5,3,100\n":           "in:1: the header has 2 names, and the rows have 3 cells",
		"rank,size\n0,1,500\n1,2,700\n2,3,100\n":           "in:1: the header has 2 names, and the rows have 3 cells",
		"rank,size\n0,\"5\n1,6\n":                          "in:2: a quote opens here",
		"rank,size\n0,5\n1,-6\n":                           "in:3: size of rank 1 is -6",
		"rank,size\n0,5\n1,NaN\n":                          `in:3: size: "NaN" is not a finite number`,
		"rank,size\n0,5\n1,1e999\n":                        "in:3: size: \"1e999\" is too large",
		"rank size\n0 5\n1 *****\n":                        "in:3: size: \"*****\" is not a finite number",
		"rank,size\n0,5\n1.5,6\n":                          "in:3: rank: \"1.5\" is not a whole number",
		"rank,size\n0,5\n-1,6\n":                           "in:3: rank: \"-1\" is not a whole number",
		"rank,size\n0,5\n4000000000,6\n":                   "from 0 to 16777215",
		"rank,size\n0,5\n,5\n":                             "in:3: the row has no rank",
		"rank,size,Size\n0,5,6\n":                          `two columns are named "size"`,
		"rank\tsize\n0\t1,234\n1\t2,500\n":                 `in:2: size: "1,234" may be 1.234 or 1234`,
		"rank;size\n0;736\n1;1.234\n":                      `in:3: size: "1.234" may be 1.234 or 1234`,
		"0;1.200\n1;9.800\n":                               `in:1: "1.200" may be 1.2 or 1200`,
		"rank;size\n0;1.5\n1;2,5\n":                        "in:3: size: \"2,5\" does not fit the decimal mark",
		"rank,time\n0,5 ms\n1,3\n":                         "in:3: time: \"3\" mixes numbers with and without a unit",
		"rank,x\n0,5 ms\n1,3 MB\n":                         "is a size in a column of times",
		"Zeit\n1,5\n2,25\n3,5\n":                           "in:1: the header has 1 name, and the rows have 2 cells",
		"rank cells per box\n0 5\n1 6\n":                   "in:1: the header has 4 names",
		"rank,time\n0,2027-01-02\n":                        `"2027-01-02" is not a number`,
		"0,59\n2,6\n0,56\n":                                "one number with a decimal comma",
		"100 200 300\n400 500 600\n":                       "the first column does not look like ranks",
		"about 100\n200\n300\n":                            "in:1: this line is not a number",
		"1O0\n200\n300\n":                                  "in:1: this line is not a number",
		"100\n200\noops\n300\n":                            `in:3: "oops" is not a number`,
		"My sizes\n\"\"\n200\n300\n":                       "in:2: this \"\" may be an empty row",
		"0,\n1,\n2,\n":                                     "nothing to judge",
		"rank,0,1,2\nsize,5,6,7\n":                         "give each rank a row",
		"rank0,rank1,rank2\n5,6,7\n8,9,9\n":                "give each rank a row",
		"rank0,rank1\n5,6\n8,9\n":                          "give each rank a row",
		"step,time\n0,5\n1,6\n":                            `the rows go by "step"`,
		"[1,\n2,\n3":                                       "in:3: the file is truncated",
		"[1,\n[2]]":                                        `in:2: "[..." is not a number`,
		"1\n\n4\n1\n":                                      "in:2: this empty line may stand for a missing rank",
		"rank,time\n0,10.25\n1,10.50\n2,1":                 "in:4: the file is truncated",
		"0 1.5E+02\n1 1.5E+02\n2 1.5":                      "in:3: the file is truncated",
		"[]":                                               "holds no values",
		"// sizes\n[1, 2]":                                 "in:2: JSON starts here",
		"{\"rank\":0,\"size\":1}\n{\"rank\":1,\"s":         "in:2: the file is truncated",
		`{"rank": [0, 1], "size": [5]}`:                    "differ in length",
		"[" + strings.Repeat("[", 20000):                   "exceeded max depth",
		strings.Repeat(strings.Repeat("1,", 2000)+"\n", 2): "more columns than the limit",
	} {
		_, err := readText(text)
		assert.ErrorContains(t, err, want, "%.80q", text)
	}
}

func TestTruncatedGzip(t *testing.T) {
	for _, rows := range []int{10, 100_000} {
		packed := gzipped(t, strings.Repeat("1234567\n", rows))
		_, err := readText(packed[:len(packed)-10])
		assert.ErrorContains(t, err, "the file is truncated")
	}
}

func TestColumnsThatMeanSomething(t *testing.T) {
	p := mustRead(t, "MPI Rank;Node;PID;Compute Time (ms);mpi_time;Bytes Sent [KiB];Cells\n1;7;501;900;0,1;2;30\n0;8;500;9;1,0;1;10\n")
	assert.Equal(t, []profile.Metric{
		profile.Compute.Of(0.009, 0.9), profile.MPI.Of(1, 0.1),
		profile.BytesSent.Of(1024, 2048), profile.MeasureNamed("cells").Of(10, 30),
	}, p.Metrics)
	assert.Equal(t, profile.OnHosts([]string{"8", "7"}), p.Records)
	assert.InDelta(t, 1.009, p.Elapsed, 1e-12)

	p = mustRead(t, "rank,wall_time,mpi_seconds\n0,10,9\n1,10,2\n")
	assert.Equal(t, []float64{1, 8}, p.Values(profile.Compute))

	p = mustRead(t, "0 nodeA 5\n1 nodeB 6\n")
	assert.Equal(t, profile.OnHosts([]string{"nodeA", "nodeB"}), p.Records)
	p = mustRead(t, "rank 0 5\nrank 1 6\n")
	assert.Nil(t, p.Records)
}

func TestTheUsersRoleOutranksAKnownName(t *testing.T) {
	p, err := optionsOf(t, "--column", "compute_seconds=size").Read(folderOf(t, "in", "rank,compute_seconds\n0,1\n1,5\n"))
	require.NoError(t, err)
	assert.Equal(t, profile.Size, p.Metrics[0].Role)
}

func TestMessagesBecomeTraffic(t *testing.T) {
	p := mustRead(t, "src,dst,bytes\n0,1,10\n1,0,5\n0,1,20\n1,-2,0\n0,0,1\n")
	assert.Equal(t, []float64{31, 5}, p.Values(profile.MeasureNamed("bytes")))
	assert.Equal(t, []profile.Flow{{From: 0, To: 1, Bytes: 30, Messages: 2}, {From: 1, To: 0, Bytes: 5, Messages: 1}}, p.Traffic)
	assert.Equal(t, []string{"Read as a table: bytes decides, summed over each rank's rows."}, p.Notes)
}

func TestClockIsNotALoad(t *testing.T) {
	clock, durations := "rank,time,bytes\n", "rank,time,bytes\n"
	for i := range 20 {
		clock, durations = clock+fmt.Sprintf("%d,%d,5\n", i%2, i), durations+fmt.Sprintf("%d,%d,5\n", i%2, i%5)
	}
	assert.Equal(t, []profile.Metric{profile.MeasureNamed("bytes").Of(50, 50)}, mustRead(t, clock).Metrics)
	assert.Equal(t, []float64{20, 20}, mustRead(t, durations).Values(profile.MeasureNamed("time")))
}

func TestListWithDecimalCommas(t *testing.T) {
	assert.Equal(t, []float64{0.59, 2.6, 0.56}, mustRead(t, "Zeit\n0,59\n2,6\n0,56\n").Values(profile.MeasureNamed("zeit")))
}

func TestListOnOneLongLine(t *testing.T) {
	for _, cell := range []string{"%d.5 ", "%d.5,", "%d.5, ", "%d,5;", "%d,5 ", "%d.5 B  ", "%d.5 B,", "%d.5\t"} {
		var text strings.Builder
		want := make([]float64, 20_000)
		for i := range want {
			want[i] = float64(i) + 0.5
			fmt.Fprintf(&text, cell, i)
		}
		assert.True(t, slices.Equal(want, mustRead(t, text.String()).Values(profile.BareSize)), cell)
	}
}

func TestColumnThatFillsLate(t *testing.T) {
	var text strings.Builder
	for rank := range 1500 {
		fmt.Fprintf(&text, "%d,1,,\n", rank)
	}
	p := mustRead(t, "rank,size,remark,cells\n"+text.String()+"1500,1,slow,9\n")
	assert.Len(t, p.Metrics, 2)
	assert.Equal(t, []float64{absent, 9}, values(p.Values(profile.MeasureNamed("cells"))[1499:]))
}

func TestAnyTableAgreesWithAPlainSum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		separator := rapid.SampledFrom([]string{",", ";", "\t", " ", "   ", " | ", ", "}).Draw(t, "separator")
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\r", "\n\n"}).Draw(t, "end")
		commas := !strings.Contains(separator, ",") && rapid.Bool().Draw(t, "decimal commas")
		order := rapid.Permutation([]int{0, 1, 2}).Draw(t, "order")
		text := rapid.SampledFrom([]string{"", "A title" + end, "# rank, by size" + end, "Run 3 of 4" + end}).Draw(t, "title")
		addRow := func(cells ...string) {
			text += cells[order[0]] + separator + cells[order[1]] + separator + cells[order[2]] + end
		}
		addRow("rank", "host", "load")
		var want []float64
		for range rapid.IntRange(1, 30).Draw(t, "rows") {
			rank, load := rapid.IntRange(0, 12).Draw(t, "rank"), float64(rapid.IntRange(1, 1e8).Draw(t, "quarters"))/4
			for len(want) <= rank {
				want = append(want, absent)
			}
			want[rank] = max(0, want[rank]) + load
			cell := fmt.Sprintf("%.2f", load)
			if commas {
				cell = strings.Replace(cell, ".", ",", 1)
			}
			addRow(fmt.Sprint(rank), fmt.Sprint("n", rank/4), cell)
		}
		p, err := readText(text)
		require.NoError(t, err, "%q", text)
		assert.Equal(t, want, values(p.Values(profile.MeasureNamed("load"))), "%q", text)
	})
}
