package platform

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/profile"
	"github.com/outlierprobe/outlierprobe/rebalance/heft"
)

func TestProbeGivesEachRankItsOwnConnection(t *testing.T) {
	p := &profile.Profile{Ranks: 3, Speeds: []float64{1, 2, 0.5}, Records: profile.OnHosts([]string{"n0", "n0", "n1"}), Metrics: []profile.Metric{
		profile.Latency.Of(1e-6, math.NaN(), 5e-6),
		profile.LinkCost.Of(0.125, 0, 2),
	}}
	setup, err := fromProbe("probe.json", p)
	require.NoError(t, err)
	assert.Equal(t, []heft.Device{
		{Name: "n0", Speed: 1, Bandwidth: 8e9, Latency: 1e-6},
		{Name: "n0", Speed: 2, Bandwidth: math.Inf(1), Latency: 5e-6},
		{Name: "n1", Speed: 0.5, Bandwidth: 5e8, Latency: 5e-6},
	}, setup.Devices)
}

func TestParseBandwidth(t *testing.T) {
	for text, want := range map[string]float64{
		"0.5": 0.5, "2e9": 2e9, "inf": math.Inf(1), "2GB/s": 2e9, " 2 GB ": 2e9, "1KiB/s": 1024, "3B/s": 3,
		"100Gbit/s": 12.5e9, "100Gbps": 12.5e9, "8 Mb/s": 1e6,
	} {
		got, err := ParseBandwidth(text)
		require.NoError(t, err, text)
		assert.Equal(t, []float64{want}, []float64{got}, text)
	}
	for _, text := range []string{"", "0", "-1", "NaN", "10G", "1,5", "GB/s", "2gb/s", "1\n2"} {
		_, err := ParseBandwidth(text)
		assert.Error(t, err, text)
	}
}

func TestParseLatency(t *testing.T) {
	for text, want := range map[string]float64{"0": 0, "0.5": 0.5, "2us": 2e-6, "2 µs": 2e-6, "1.5ms": 1.5e-3} {
		got, err := ParseLatency(text)
		require.NoError(t, err, text)
		assert.InDelta(t, want, got, 1e-18, text)
	}
	for _, text := range []string{"", "-1", "-1ms", "inf", "NaN", "soon"} {
		_, err := ParseLatency(text)
		assert.Error(t, err, text)
	}
}
