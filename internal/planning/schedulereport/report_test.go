package schedulereport

import (
	"encoding/json/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/report"
	"github.com/outlierprobe/outlierprobe/internal/testkit/browser"
	"github.com/outlierprobe/outlierprobe/internal/testkit/randomflow"
	"github.com/outlierprobe/outlierprobe/rebalance/heft"
	"github.com/outlierprobe/outlierprobe/rebalance/heft/heftio"
)

func resultOf(t *testing.T, w heft.Workflow, devices int) Result {
	t.Helper()
	platform := heft.Speeds(slices.Repeat([]float64{1}, devices)...)
	p, err := heft.NewProblem(w, platform)
	require.NoError(t, err)
	s := p.HEFT()
	require.NoError(t, p.Validate(s))
	return Result{Title: "flow", Algorithm: "heft", Problem: p, Devices: platform.Devices, Schedule: s}
}

func randomResult(t *testing.T, tasks, devices int) Result {
	t.Helper()
	w, err := randomflow.New(randomflow.Shape{Kind: randomflow.Layered, Tasks: tasks, Devices: devices, Parents: 2, Spread: 0.5, Data: 2})
	require.NoError(t, err)
	return resultOf(t, w, devices)
}

func written(t *testing.T, format report.Format, r Result) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, Write(&out, format, r))
	return out.String()
}

func TestJSONReadsBackExactly(t *testing.T) {
	r := randomResult(t, 300, 5)
	s, err := heftio.ReadSchedule("s", strings.NewReader(written(t, report.JSON, r)), r.Problem)
	require.NoError(t, err)
	assert.Equal(t, r.Schedule, s)
}

func TestLoadIsJudged(t *testing.T) {
	r := resultOf(t, heft.Workflow{Tasks: []heft.Task{{Work: 2}, {Work: 10, Pin: new(2)}, {Work: 2}}}, 3)
	var saved savedSummary
	require.NoError(t, json.Unmarshal([]byte(written(t, report.JSON, r)), &saved))
	assert.Equal(t, []int{2}, saved.Load.Outliers)
	assert.Equal(t, []savedDevice{{"", 1, 1, 2}, {"", 1, 1, 2}, {"", 1, 1, 10}}, saved.Devices)
	assert.Contains(t, written(t, report.Text, r), "device 2 is busy 5.0x as long as the median device")

	r = resultOf(t, heft.Workflow{Tasks: []heft.Task{{Work: 2}}}, 3)
	assert.Contains(t, written(t, report.JSON, r), `"ratio": null`)
}

func TestScheduleOfNoLength(t *testing.T) {
	r := resultOf(t, heft.Workflow{Tasks: []heft.Task{{}, {}}}, 2)
	for _, format := range []report.Format{report.Text, report.JSON, report.HTML} {
		shown, _, _ := strings.Cut(written(t, format, r), "</main>")
		assert.NotRegexp(t, "NaN|Inf", shown)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const name = "=1+<script>\x1b[2J\"\xff"
	r := resultOf(t, heft.Workflow{Tasks: []heft.Task{{ID: name, Work: 1}}}, 1)
	r.Title, r.Devices[0].Name = name, name
	for _, format := range []report.Format{report.Text, report.JSON, report.CSV, report.HTML} {
		assert.NotContains(t, written(t, format, r), "\x1b")
	}
	assert.NotContains(t, written(t, report.HTML, r), "<script>")
	assert.Contains(t, written(t, report.CSV, r), "\n\"'=1+")
	assert.NoError(t, json.Unmarshal([]byte(written(t, report.JSON, r)), new(savedSummary)))
}

func TestReportsForPeopleStaySmall(t *testing.T) {
	for _, size := range [][2]int{{maxBars, maxRows}, {50_000, 16}, {3000, 500}} {
		r := randomResult(t, size[0], size[1])
		assert.Less(t, strings.Count(written(t, report.Text, r), "\n"), 30)
		page := written(t, report.HTML, r)
		assert.Less(t, len(page), 2_000_000)
		assert.Equal(t, size[0] == maxBars, strings.Count(page, "</title></rect>") == size[0])
	}
}

func TestOccupancyAddsUpToTheBusyTime(t *testing.T) {
	const columns = 37
	s := &subject{Result: randomResult(t, 500, 4)}
	require.NoError(t, s.derive())
	for device, row := range s.occupancy(4, columns, func(d int) int { return d }) {
		sum := 0.0
		for _, busy := range row {
			require.LessOrEqual(t, busy, 1+1e-9)
			sum += busy
		}
		assert.InEpsilon(t, s.share(s.busy[device]), sum/columns, 1e-9)
	}
}

func TestThePageSpeaksPlainlyAndListsTheTasks(t *testing.T) {
	shortest := resultOf(t, heft.Workflow{Tasks: []heft.Task{{ID: "a", Work: 2}, {ID: "big one", Work: 10, Pin: new(2)}, {ID: "c", Work: 2}}}, 3)
	page := written(t, report.HTML, shortest)
	assert.Contains(t, page, "The last task, big one, ends at 10 on device 2. It meets the lower bound")
	assert.NotContains(t, page, `<tr class="bad">`)

	tab := browser.Start(t)
	tab.Open(page, "#task=big+one", 390)
	tab.WaitForText("#chosen table", "yes")
	assert.Empty(t, tab.Misfits())
	r := randomResult(t, 5000, 60)
	tab.Open(written(t, report.HTML, r), "", 390)
	tab.WaitForText("#count", "of 5000")
	assert.Empty(t, tab.Misfits())
}
