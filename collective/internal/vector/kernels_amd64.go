//go:build !purego

package vector

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 {
		forFloats = [...]kernels{Sum: {4: addFloat32, 8: addFloat64}, Min: {4: minFloat32, 8: minFloat64}, Max: {4: maxFloat32, 8: maxFloat64}}
		forIntegers[Sum] = kernels{4: addInt32, 8: addInt64}
	}
}

func addFloat32(into, from *byte, n int)
func addFloat64(into, from *byte, n int)
func addInt32(into, from *byte, n int)
func addInt64(into, from *byte, n int)
func minFloat32(into, from *byte, n int)
func minFloat64(into, from *byte, n int)
func maxFloat32(into, from *byte, n int)
func maxFloat64(into, from *byte, n int)

func classifyFront(m *BucketMap, buckets []uint16, x []float64) int {
	n := len(x) &^ 7
	if !cpu.X86.HasAVX2 || n == 0 {
		return 0
	}
	classify(&m.Octaves[0], m.Center, m.Scale, &buckets[0], &x[0], n)
	return n
}

//go:noescape
func classify(octaves *Octave, center, scale float64, buckets *uint16, x *float64, n int)
