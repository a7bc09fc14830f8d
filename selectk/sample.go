package selectk

import (
	"math"
	"math/bits"
	"unsafe"
)

// sampleSize is a power of two near n^(2/3) / 2.5, at which drawing the sample
// costs about as much as selecting among what its bracket lets through.
func sampleSize(n int) int {
	width := bits.Len(uint(n))
	// Half that serves better where each run may be a miss in the TLB. From
	// a million elements on, twice that keeps the scratch under 5%.
	return 1 << max(3, (2*width-4)/3-bit(width >= 16 && width < 20)+bit(width == 20 || width == 21))
}

// bracketIndices returns two places in a sorted sample of the given size between
// which the k-th of all n probably lies. They may be outside the sample. A miss
// costs another pass, so the margin is more standard deviations wide for a larger input.
func bracketIndices(n, k, size int, width float64) (lo, hi int) {
	share := (float64(k) + 0.5) / float64(n)
	centre := share * float64(size)
	deviations := width * 0.2 * float64(min(13, bits.Len(uint(size))))
	margin := deviations*math.Sqrt(centre*(1-share)) + 0.5*deviations
	return int(centre-margin+float64(size)) - size, int(centre + margin)
}

// sampler visits one place in each of equal strata. That is never worse than
// independent draws, and exact on sorted input. The place within its stratum
// follows multiples of the golden ratio, so that periodic input does not fool it.
type sampler struct {
	// These are shares of the input, in units of 2^-64. A stratum is width wide.
	start, within, width, step uint64
}

// newSampler takes a size that is a power of two, and at least 2.
func newSampler(size, round int) sampler {
	const golden, seed = 0x9e3779b97f4a7c15, 0x68e31da4cc5d8a35
	shift := bits.TrailingZeros(uint(size)) % 64
	return sampler{within: uint64(1+round) * seed >> shift, width: 1 << 63 >> shift << 1, step: golden >> shift}
}

// index returns the current place among n.
func (s sampler) index(n int) int {
	index, _ := bits.Mul64(s.start|s.within&(s.width-1), uint64(n))
	return int(index)
}

func (s sampler) advanced() sampler {
	return sampler{s.start + s.width, s.within + s.step, s.width, s.step}
}

// draw samples x into the buffer of its depth. size is a power of two.
func (s selector[W]) draw(x []W, size, depth, round int) []W {
	sample := s.buffer[W](depth, size)[:size]
	if round == 0 && size >= minRuns*runWords[W]() && drawRuns(sample, x) {
		return sample
	}
	from := newSampler(size, round)
	for i := range sample {
		sample[i], from = x[from.index(len(x))], from.advanced()
	}
	return sample
}

// A sample has at least minRuns runs.
const minRuns = 16

// runWords is the length of a run, which fits a cache line.
func runWords[W word]() int { return min(16, 64/int(unsafe.Sizeof(W(0)))) }

// drawRuns fills sample with runs of neighbours, since from memory a run costs no more than one element.
// That is only as good as single elements if neighbours are unrelated, and it says whether they seem so.
func drawRuns[W word](sample, x []W) bool {
	wordBytes, runWords := unsafe.Sizeof(x[0]), runWords[W]()
	runBytes, misalignment := uintptr(runWords)*wordBytes, int(uintptr(address(x))/wordBytes)
	from := newSampler(len(sample)/runWords, 0)
	// A run is aligned to its length. The fewer instructions it takes, the more lines are on their way at once.
	for at := 0; at < len(sample); at += runWords {
		start := (from.index(len(x)-2*runWords)+misalignment+runWords)&-runWords - misalignment
		to, run := unsafe.Pointer(&sample[at]), unsafe.Add(address(x), uintptr(start)*wordBytes)
		switch runBytes {
		case 16:
			copyAs[[16]byte](to, run)
		case 32:
			copyAs[[32]byte](to, run)
		default:
			copyAs[[64]byte](to, run)
		}
		from = from.advanced()
	}
	// Among unrelated elements, the middle of a run is as likely to be nearer to another run's start as to its own.
	lead, spacing := 0, len(sample)/minRuns
	for at := 0; at < len(sample); at += spacing {
		middle := float64(sample[at+runWords/2])
		own, other := math.Abs(middle-float64(sample[at])), math.Abs(middle-float64(sample[(at+spacing)&(len(sample)-1)]))
		lead += bit(own < other) - bit(own > other)
	}
	return lead <= minRuns/2 // which chance exceeds once in a hundred times
}

// copyAs copies one T. Without the variable between, the compiler would call memmove.
func copyAs[T any](dst, src unsafe.Pointer) {
	held := *(*T)(src)
	*(*T)(dst) = held
}
