package platform

import (
	"regexp"

	"github.com/outlierprobe/outlierprobe/internal/source/input"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/rebalance/heft/heftio"
)

// probeMember matches members that a saved profile has and a platform may not.
var probeMember = regexp.MustCompile(`"(ranks|metrics|calls)"\s*:`)

// Read reads a platform or a saved probe.
func Read(path string) (Setup, error) {
	in, err := files.Open(path)
	if err != nil {
		return Setup{}, err
	}
	defer in.Close()
	head, err := in.Head()
	if err != nil {
		return Setup{}, err
	}
	if !probeMember.Match(head) {
		p, err := heftio.ReadPlatform(in.Name, in)
		return Setup{Platform: p}, err
	}
	p, err := input.ReadOpen(in)
	if err != nil {
		return Setup{}, err
	}
	return fromProbe(in.Name, p)
}

// ReadProbe makes a device of each rank of a saved probe.
func ReadProbe(path string) (Setup, error) {
	p, err := input.Read(path)
	if err != nil {
		return Setup{}, err
	}
	return fromProbe(path, p)
}
