package collective

import (
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
	"github.com/outlierprobe/outlierprobe/collective/internal/vector"
	"github.com/outlierprobe/outlierprobe/outlier"
	"github.com/outlierprobe/outlierprobe/selectk"
)

const (
	minBuckets, maxBuckets = 256, 8192
	histogramSample        = 1024
	blockLength            = 2048 // values that stay in the first-level cache
)

// fitBuckets shares about so many buckets among the octaves of a sample's distances from its median, so that they
// will be about equally full, and returns how many there are. That costs a value one lookup where a search among pivots would cost thirteen.
func fitBuckets[T outlier.Number](m *vector.BucketMap, sample []T, wanted int) (buckets int) {
	*m = vector.BucketMap{Scale: 1}
	if n := len(sample); n > 0 {
		deciles, _ := selectk.SelectMany(sample, []int{n / 10, n / 2, 9 * n / 10})
		m.Center = float64(deciles[1])
		// The scale brings the distances into the range of a float32.
		if scale := 1 / (float64(deciles[2])/2 - float64(deciles[0])/2); scale > 0 && scale <= math.MaxFloat64 {
			m.Scale = scale
		}
	}
	for _, v := range sample {
		octave, _ := m.Locate(float64(v))
		octave.Buckets++
	}
	// An octave that the sample missed falls into the next one's first bucket.
	for i, sampled := range m.Octaves {
		m.Octaves[i].First = uint16(buckets)
		if sampled.Buckets > 0 {
			m.Octaves[i].Buckets = uint16(int(sampled.Buckets)*wanted/len(sample) + 1)
			buckets += int(m.Octaves[i].Buckets)
		}
	}
	return buckets + 1
}

// classify notes the bucket of each of x, and returns the buckets' counts and x's extremes.
func classify[T outlier.Number](s *scratch, m *vector.BucketMap, x []T, bucketOf []uint16, buckets int) ([]int64, extremes[T]) {
	converted, ends := s.borrow[float64](blockLength), s.borrow[T](2 * (len(x)/blockLength + 1))[:0]
	counts, halves := s.borrow[int64](buckets), s.borrow[[2]uint32](buckets)
	clear(counts)
	for part := range slices.Chunk(x, math.MaxInt32) {
		clear(halves)
		for block := range slices.Chunk(part, blockLength) {
			found := cut(&bucketOf, len(block))
			m.Classify(found, asFloat64(converted, block))
			countBuckets(halves, found)
			own := extremesOf(block)
			ends = append(ends, own.least, own.most)
		}
		for bucket, half := range halves {
			counts[bucket] += int64(half[0] + half[1])
		}
	}
	return counts, extremesOf(ends)
}

// countBuckets counts in two halves, because among ties each step would wait for the one before.
func countBuckets(halves [][2]uint32, buckets []uint16) {
	for ; len(buckets) >= 2; buckets = buckets[2:] {
		halves[buckets[0]][0]++
		halves[buckets[1]][1]++
	}
	for _, bucket := range buckets {
		halves[bucket][0]++
	}
}

// asFloat64 converts x into room, unless it need not.
func asFloat64[T outlier.Number](room []float64, x []T) []float64 {
	if isFloat[T]() && raw.Size[T]() == 8 {
		return raw.As[float64](x)
	}
	room = room[:len(x)]
	for i, v := range x {
		room[i] = float64(v)
	}
	return room
}

// splitByHistogram turns a search for many places into one search for each bucket that has any, in two passes.
// It does not sort NaN first.
func (s *selection[T]) splitByHistogram(whole search[T]) error {
	own := s.draw(&whole, min(histogramSample, maxSample))
	drawn, err := s.tree.gatherLists(lists[T]{own, []int{len(own)}})
	if err != nil {
		return err
	}
	sample, err := s.tree.broadcastList(drawn.values)
	if err != nil {
		return err
	}
	// A rank's counts should not outweigh its values.
	typical := whole.total / int64(s.tree.comm.Size())
	m := &s.scratch.borrow[vector.BucketMap](1)[0]
	buckets := fitBuckets(m, sample, int(min(max(typical/32, minBuckets), maxBuckets)))
	bucketOf := s.scratch.borrow[uint16](len(whole.local))
	ownCounts, ends := classify(s.scratch, m, whole.local, bucketOf, buckets)
	s.own = &ends
	counts := s.scratch.borrow[int64](buckets)
	copy(counts, ownCounts)
	if err := allreduce(s.tree.comm, Comm.Exchange, counts, Sum); err != nil {
		return err
	}
	s.searchBuckets(whole, bucketOf, ownCounts, counts)
	return nil
}

// searchBuckets copies out the rank's values in the buckets that hold a place, and adds a search for each.
func (s *selection[T]) searchBuckets(whole search[T], bucketOf []uint16, ownCounts, counts []int64) {
	var searches []search[T]
	var lengths []int
	isWanted, next := &s.scratch.borrow[bucketSet](1)[0], s.scratch.borrow[int](len(counts))
	clear(isWanted[:len(counts)])
	before, length, rest := int64(0), 0, whole.places
	for bucket, count := range counts {
		switch {
		case len(rest) == 0 || rest[0].k >= before+count:
		case count > whole.total/8:
			// So full a bucket is mostly ties, which one pair of pivots finds for less than a copy costs.
			s.searches = append(s.searches, search[T]{local: whole.local, total: whole.total, places: placesBefore(&rest, before+count)})
		default:
			places := shifted(placesBefore(&rest, before+count), before)
			isWanted[bucket], next[bucket] = 1, length
			length += int(ownCounts[bucket])
			searches, lengths = append(searches, search[T]{total: count, places: places}), append(lengths, int(ownCounts[bucket]))
		}
		before += count
	}
	kept := s.scratch.borrow[T](length)
	copyWanted(kept, whole.local, bucketOf, isWanted, next)
	for i, inBucket := range searches {
		inBucket.local = cut(&kept, lengths[i])
		s.add(inBucket)
	}
}

// bucketSet has 1 for each bucket that is in it.
type bucketSet [1 << 16]uint8

// copyWanted puts each value of a wanted bucket at that bucket's next index in kept.
func copyWanted[T outlier.Number](kept, x []T, bucketOf []uint16, isWanted *bucketSet, next []int) {
	var hits [blockLength]uint16
	for len(x) > 0 {
		values, block := cut(&x, blockLength), cut(&bucketOf, blockLength)
		for _, i := range isWanted.find(&hits, block) {
			kept[next[block[i]]] = values[i]
			next[block[i]]++
		}
	}
}

// find lists where a block's buckets are in s. It needs no branch, and lets the cache misses of the values overlap.
func (s *bucketSet) find(hits *[blockLength]uint16, block []uint16) []uint16 {
	n := uint(0)
	for i, bucket := range block {
		hits[n%blockLength] = uint16(i)
		n += uint(s[bucket])
	}
	return hits[:n]
}
