// Package selectk finds the k-th smallest element of a slice in linear time,
// and with it medians, quantiles and the k largest, without sorting.
//
// k counts from 0 in ascending order and NaN sorts first, as in [slices.Sort].
// Only [Median], [Quantiles] and [WeightedQuantile] give NaN instead, as numpy
// and gonum do. Each selection is linear in the worst case, because it falls back
// on the median of medians when its pivots go badly. An empty slice or a k out of
// range is an error, never a panic.
//
// Numbers, named types included, run on AVX-512 or AVX2 where the processor has
// them, and on branchless Go elsewhere or with the purego build tag; see
// [Kernel]. From 16 MiB of numbers on, selections but for [PartitionFunc] and
// [MedianOfMedians] use up to GOMAXPROCS threads. Scratch memory is pooled, and all
// functions may be called from many goroutines at once.
//
// Every number is mapped to a signed integer key of the same order. Short inputs go
// through a sorting network. For longer ones, two keys from a sample probably enclose
// the wanted one; one pass counts what lies below this bracket and copies what lies
// within it, and the work goes on with that copy.
package selectk
