package platform

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/profile"
)

func TestParseSpeeds(t *testing.T) {
	for list, want := range map[string][]float64{
		"1,1,0.5":    {1, 1, 0.5},
		" 2 , 1e-1 ": {2, 0.1},
		"3x1,0.5":    {1, 1, 1, 0.5},
		"2 X .5":     {0.5, 0.5},
	} {
		got, err := ParseSpeeds(list)
		require.NoError(t, err, list)
		assert.Equal(t, want, got, list)
	}
	for _, list := range []string{"", "1,,2", "0", "-1", "NaN", "Inf", "fast", "1;2", "0x1", "2x", "99999999999x1"} {
		_, err := ParseSpeeds(list)
		assert.Error(t, err, list)
	}
}

func TestSpeedsOf(t *testing.T) {
	got, err := SpeedsOf("probe.json", &profile.Profile{Ranks: 2, Speeds: []float64{1, 0.5}})
	require.NoError(t, err)
	assert.Equal(t, []float64{1, 0.5}, got)

	for want, speeds := range map[string][]float64{
		"probe.json: the profile has no speeds": nil,
		"rank 1 has speed NaN":                  {1, math.NaN()},
	} {
		_, err := SpeedsOf("probe.json", &profile.Profile{Ranks: 2, Speeds: speeds})
		assert.ErrorContains(t, err, want)
	}
}
