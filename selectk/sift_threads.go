package selectk

import (
	"slices"
	"sync"
	"sync/atomic"
)

// siftJob hands out chunks one at a time, so that a slow thread holds nobody up.
type siftJob[W word] struct {
	selector[W]
	how   sieveKind
	x     []W
	depth int
	start pass
	taken atomic.Int64

	mu   sync.Mutex // guards kept and the workspace
	kept []W
}

func (s selector[W]) siftTogether(how sieveKind, x []W, expected, depth, workers int) []W {
	j := reused[siftJob[W]](&s.siftJob)
	*j = siftJob[W]{selector: s, how: how, x: x, depth: depth, start: s.pass, kept: s.buffer[W](depth, expected)[:0]}
	s.crew.run(j, workers)
	j.x = nil
	return j.kept
}

func (j *siftJob[W]) work(_ int, own *workspace) {
	const chunk = chunkWords / 2
	s, p := selector[W]{j.kernels, own}, &own.pass
	*p = j.start
	found := own.buffer[W](0, chunk+maxLanes)
	// Chunks go out in runs, so that each thread's prefetcher sees a long stream.
	const run = 16 * chunk
	for {
		from := int(j.taken.Add(run)) - run
		if from >= len(j.x) {
			break
		}
		for x := range slices.Chunk(j.x[from:min(from+run, len(j.x))], chunk) {
			keys := found[:s.runKernel(j.how, found, x)]
			j.mu.Lock()
			j.kept = j.extend(j.depth, j.kept, keys)
			j.mu.Unlock()
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pass.below += p.below
	j.pass.atLo += p.atLo
	j.pass.above += p.above
	j.pass.least, j.pass.most = min(j.pass.least, p.least), max(j.pass.most, p.most)
	for i := range p.gateCount {
		j.pass.gates[i].overOuterLo += p.gates[i].overOuterLo
	}
}
