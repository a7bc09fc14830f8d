// Package vector has the inner loops of package collective. Each plain loop here
// documents an AVX2 kernel, which does as much of a slice as it can and gives the same results.
package vector

import (
	"math"

	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
	"github.com/outlierprobe/outlierprobe/outlier"
)

// kernels combine n bytes, a multiple of 32, by the size of an element. They are nil without AVX2.
type kernels [9]func(into, from *byte, n int)

// The ways to combine two numbers.
const (
	Sum = iota
	Min
	Max
)

var forFloats, forIntegers [Max + 1]kernels

// combineFront returns how many elements a kernel has combined.
func combineFront[T outlier.Number](op int, into, from []T) int {
	kernel := forIntegers[op][raw.Size[T]()]
	if T(1)/2 != 0 {
		kernel = forFloats[op][raw.Size[T]()]
	}
	n := len(raw.Bytes(into)) &^ 31
	if kernel == nil || n == 0 {
		return 0
	}
	kernel(&raw.Bytes(into)[0], &raw.Bytes(from[:len(into)])[0], n)
	return n / raw.Size[T]()
}

// Combine sets each element of into to its Sum, Min or Max with that of from.
func Combine[T outlier.Number](op int, into, from []T) {
	i := combineFront(op, into, from)
	for ; op == Sum && i < len(into); i++ {
		into[i] += from[i]
	}
	for ; op == Min && i < len(into); i++ {
		into[i] = min(into[i], from[i])
	}
	for ; i < len(into); i++ {
		into[i] = max(into[i], from[i])
	}
}

// BucketMap gives each number a bucket, and never a lower one to a larger number.
// It takes the number's scaled distance from a center, and cuts each octave of that evenly.
type BucketMap struct {
	Center, Scale float64
	Octaves       [512]Octave // by a float32's sign and exponent, ascending
}

// Octave is the buckets from First to First+Buckets-1, or just First if Buckets is 0.
type Octave struct{ First, Buckets uint16 }

// Locate returns v's octave, and how far v is into it, in 65536ths.
func (m *BucketMap) Locate(v float64) (octave *Octave, fraction uint16) {
	bits := math.Float32bits(float32((v - m.Center) * m.Scale))
	ordered := bits ^ (uint32(int32(bits)>>31) | 1<<31)
	return &m.Octaves[ordered>>23], uint16(ordered >> 7)
}

// Classify writes the bucket of each of x.
func (m *BucketMap) Classify(buckets []uint16, x []float64) {
	for i := classifyFront(m, buckets[:len(x)], x); i < len(x); i++ {
		octave, fraction := m.Locate(x[i])
		buckets[i] = octave.First + uint16(uint32(fraction)*uint32(octave.Buckets)>>16)
	}
}
