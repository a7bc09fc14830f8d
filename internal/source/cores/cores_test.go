package cores_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/outlierprobe/outlierprobe/internal/source/cores"
)

func TestCrowdsStayOnTheirHosts(t *testing.T) {
	bindings := cores.Bindings[string]{}
	for rank, set := range []cores.Set{cores.Of(0), cores.Of(0, 1), cores.Of(0), ""} {
		bindings.Add(rank, "a", set)
	}
	bindings.Add(4, "b", cores.Of(0))
	crowds := bindings.Crowds()
	assert.Equal(t, []cores.Crowd{{Cores: cores.Of(0, 1), Ranks: []int{0, 1, 2}}, {Cores: cores.Of(0), Ranks: []int{0, 2}}}, crowds)
	assert.Equal(t, []int{0, 1, 2}, cores.RanksIn(crowds))
}
