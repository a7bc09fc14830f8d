package selectk

import (
	"math"
	"math/bits"
	"unsafe"
)

const (
	// A key's bucket has bucketBits bits: the number of its segment, then its offset in that.
	bucketBits  = 12
	bucketCount = 1 << bucketBits
	bucketBatch = 16
	// For fewer elements or places than these, cuts cost less.
	bucketsMin, bucketsMinPlaces = 24 << 10, 24
)

// bucketSet has a bit for each bucket.
type bucketSet [bucketCount / 32]uint32

// histogram counts the keys in each bucket.
type histogram [bucketCount]uint32

// bucketed is the bucket of each element of an input, and the buckets that a pass is to keep.
type bucketed struct {
	input  uintptr // the address, from which a chunk's place follows
	of     []uint16
	wanted bucketSet
}

// manyByBuckets is many for more places than have room for brackets between them. One pass counts the keys in
// each bucket, and another keeps the buckets that hold a place. It returns false, with the places as they were, if those hold too much.
func (s selector[W]) manyByBuckets(x []W, o order, w wanted, depth int) bool {
	if s.classify == nil || len(x) < bucketsMin || int64(len(x)) > math.MaxUint32 || len(w.places) < bucketsMinPlaces || len(w.places) > bucketCount/2 {
		return false
	}
	scale := s.bucketScale(x, o, depth)
	if scale == nil {
		return false
	}
	b := &s.bucketed
	*b = bucketed{input: uintptr(address(x)), of: s.buffer[uint16](depth+1, len(x))}
	var h *histogram
	if workers := workersFor(x); workers == 1 {
		h = s.countBuckets(b.of, x, o, scale, depth+2)
	} else {
		parts := inParts(s, workers, len(x), 1, func(own selector[W], from, to int) *histogram {
			return own.countBuckets(b.of[from:], x[from:to], o, scale, 0)
		})
		h = parts[0]
		for _, part := range parts[1:] {
			for i, count := range part {
				h[i] += count
			}
		}
	}
	total := h.choose(&b.wanted, w.places, false)
	if total > len(x)/2 {
		return false
	}
	h.choose(&b.wanted, w.places, true)
	s.pass.flip, s.pass.bias, s.pass.buckets = o.flip, o.bias, b
	s.many(s.sift(keepBuckets, x, total, depth), order{}, w, depth+1, true)
	return true
}

// countBuckets writes the bucket of each element of x, which is at least a batch, and counts them.
func (s selector[W]) countBuckets(buckets []uint16, x []W, o order, scale []W, depth int) *histogram {
	h := (*histogram)(s.buffer[uint32](depth, bucketCount))
	clear(h[:])
	// The last batch may overlap the one before.
	s.classify(&buckets[len(x)-bucketBatch], address(x[len(x)-bucketBatch:]), bucketBatch, address(scale), o.flip, o.bias)
	for from := 0; from < len(x); from += chunkWords {
		n := min(chunkWords, len(x)-from)
		if n >= bucketBatch {
			s.classify(&buckets[from], address(x[from:]), n&-bucketBatch, address(scale), o.flip, o.bias)
		}
		h.count(buckets[from:][:n])
	}
	return h
}

// runBuckets is the keepBuckets kernel for a chunk of any length.
func (s selector[W]) runBuckets(dst, x []W) (kept int) {
	b, o, whole := s.pass.buckets, order{s.pass.flip, s.pass.bias}, len(x)&-bucketBatch
	buckets := b.of[(uintptr(address(x))-b.input)/unsafe.Sizeof(x[0]):]
	if whole > 0 {
		kept = s.keepBuckets(address(dst), address(x), whole, &buckets[0], &b.wanted, o.flip, o.bias)
	}
	for i := whole; i < len(x); i++ {
		dst[kept] = W(keyOf(x[i], o))
		kept += int(b.wanted[buckets[i]/32] >> (buckets[i] % 32) & 1)
	}
	return kept
}

// bucketScale cuts the keys into a segment for each lane, at quantiles of a sample, so that buckets are
// about equally full however the keys are spread. It returns the classify kernel's scale, or nil if there are many ties.
func (s selector[W]) bucketScale(x []W, o order, depth int) []W {
	const size = 1024
	var places [17]int
	var bounds [len(places)]int64
	for i := range s.lanes + 1 {
		places[i] = i * (size - 1) / s.lanes
	}
	s.many(s.draw(x, size, depth, 0), o, wanted{places[:s.lanes+1], bounds[:s.lanes+1]}, depth+1, true)
	scale, tied := s.buffer[W](depth, 2*s.lanes), 0
	offsetBits := bucketBits - bits.TrailingZeros(uint(s.lanes))
	for i := range s.lanes {
		width := uint64(bounds[i+1] - bounds[i])
		scale[i], scale[s.lanes+i] = W(bounds[i]), W(max(0, bits.Len64(width)-offsetBits))
		tied += bit(width == 0)
	}
	if tied > s.lanes/4 {
		return nil
	}
	return scale
}

// count takes eight stretches in turn, because on sorted input each step would wait for the one before.
func (counts *histogram) count(buckets []uint16) {
	const mask = bucketCount - 1
	n := len(buckets) / 8
	stretch := func(i int) []uint16 { return buckets[i*n:][:n] }
	b1, b2, b3, b4, b5, b6, b7 := stretch(1), stretch(2), stretch(3), stretch(4), stretch(5), stretch(6), stretch(7)
	for i, b0 := range stretch(0) {
		counts[b0&mask]++
		counts[b1[i]&mask]++
		counts[b2[i]&mask]++
		counts[b3[i]&mask]++
		counts[b4[i]&mask]++
		counts[b5[i]&mask]++
		counts[b6[i]&mask]++
		counts[b7[i]&mask]++
	}
	for _, bucket := range buckets[8*n:] {
		counts[bucket]++
	}
}

// choose marks the buckets that hold the places, and returns how many keys are in
// them. It may also move each place to where it will be among those keys.
func (counts *histogram) choose(wanted *bucketSet, places []int, move bool) (kept int) {
	bucket, before, previous, keptBefore := 0, 0, -1, 0
	for i, place := range places {
		for before+int(counts[bucket]) <= place {
			before += int(counts[bucket])
			bucket++
		}
		if bucket != previous {
			wanted[bucket/32] |= 1 << (bucket % 32)
			previous, keptBefore = bucket, kept
			kept += int(counts[bucket])
		}
		if move {
			places[i] = keptBefore + place - before
		}
	}
	return kept
}
