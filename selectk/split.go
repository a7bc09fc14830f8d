package selectk

import "unsafe"

// blockBytes is how much a split reads from one end before it looks at the other.
const blockBytes = 4096

func blockWords[W word]() int { return blockBytes / int(unsafe.Sizeof(W(0))) }

// pivotNear returns a key that is probably near place k of x, which is too long for a network.
func (s selector[W]) pivotNear(x []W, o order, k, depth int) int64 {
	size := min(sampleSize(len(x)), 8*s.networkMax)
	key := s.kth(s.draw(x, size, depth, 0), o, int(int64(k)*int64(size)/int64(len(x))), depth+1)
	return max(key, leastKey[W]()+1)
}

// cut moves the elements with keys below pivot to the front and counts them. x is too long for a network.
func (s selector[W]) cut(x []W, o order, pivot int64, depth int) (small int) {
	if isShort(x) {
		return s.splitShort(address(x), len(x), pivot, o.flip, o.bias)
	}
	if workers := workersFor(x); workers > 1 {
		return s.splitTogether(x, o, pivot, depth, workers)
	}
	small, _ = s.splitEnds(x, len(x), 0, o, pivot, depth)
	return small
}

func isShort[W word](x []W) bool { return len(x) < shortBytes/int(unsafe.Sizeof(x[0])) }

// cutInto is cut that leaves src as it is, unless it is dst.
func (s selector[W]) cutInto(dst, src []W, o order, pivot int64, depth int) (small int) {
	if &dst[0] == &src[0] {
		return s.cut(dst, o, pivot, depth)
	}
	for right := len(dst); len(src) > 0; {
		// Only the first chunk may end in a partial vector.
		n := min(len(src), chunkWords+len(src)%chunkWords)
		found := s.split(address(dst[small:]), address(dst[right-1:]), address(src), n, 1, pivot, o.flip, o.bias)
		small, right, src = small+found, right-(n-found), src[n:]
	}
	return small
}

// splitEnds splits x in place from both ends, using only x[:leftEnd] and
// x[rightStart:], which are at least two blocks long each. It stops when either runs
// out, with x[:left] below the pivot, x[right:] not, and the rest still to do.
//
// Setting a block aside at each end makes room. Reading next from the end with
// less room then keeps the writes from overtaking the reads.
func (s selector[W]) splitEnds(x []W, leftEnd, rightStart int, o order, pivot int64, depth int) (left, right int) {
	block := blockWords[W]()
	aside := s.buffer[W](depth, 3*block)[:0]
	right = len(x)
	small := 1
	deal := func(src []W, direction int) {
		// On sorted input one end stays where it is, and the kernel's every store goes there.
		// Across a page boundary that is five times slower, so such a block is copied instead.
		stuck := small == 0 && crossesPage(&x[left], s.lanes) || small == block && crossesPage(&x[right-s.lanes], s.lanes)
		switch {
		case !stuck || len(src) != block || s.countBelow(src, o, pivot) != small:
			small = s.split(address(x[left:]), address(x[right-1:]), address(src), len(src), direction, pivot, o.flip, o.bias)
		case small == 0:
			copy(x[right-block:], src)
		default:
			copy(x[left:], src)
		}
		left, right = left+small, right-(len(src)-small)
	}
	from, to := block, (len(x)/block-1)*block
	aside = append(append(aside, x[:from]...), x[to:]...)
	for from < to {
		switch fromLeft := from-left <= right-to; {
		case fromLeft && from+block <= leftEnd:
			deal(x[from:from+block], 1)
			from += block
		case !fromLeft && to-block >= rightStart:
			to -= block
			deal(x[to:to+block], -1)
		default:
			copy(x[to:right], aside[copy(x[left:from], aside):])
			return left, right
		}
	}
	deal(aside, 1)
	return left, right
}

func crossesPage[W word](vector *W, lanes int) bool {
	const page = 4096
	return uintptr(unsafe.Pointer(vector))%page+uintptr(lanes)*unsafe.Sizeof(*vector) > page
}

// countBelow counts the keys of a block or a sample that are below pivot, which is not the least key.
func (s selector[W]) countBelow(x []W, o order, pivot int64) int {
	p := s.startPass(o, pivot, pivot, pivot, pivot)
	s.runKernel(countKeys, nil, x)
	return p.below
}

// splitJob gives each worker a stripe on either side of where the boundary is
// expected, nested like shells. Most elements then move once, as on one thread.
type splitJob[W word] struct {
	*kernels
	x      []W
	o      order
	pivot  int64
	shells [maxWorkers]shell
}

// shell is x[start:leftEnd] and x[rightStart:end], of which x[start:left] and x[right:end] are done.
type shell struct{ start, left, leftEnd, rightStart, right, end int }

func (s selector[W]) splitTogether(x []W, o order, pivot int64, depth, workers int) int {
	sample := s.draw(x, sampleSize(len(x)), depth, 1)
	stripes := len(x) / workers
	leftStripe := min(max(stripes/len(sample)*s.countBelow(sample, o, pivot), 2*blockWords[W]()), stripes-2*blockWords[W]())
	rightStripe := stripes - leftStripe

	j := reused[splitJob[W]](&s.splitJob)
	*j = splitJob[W]{kernels: s.kernels, x: x, o: o, pivot: pivot}
	shells := j.shells[:workers]
	for i := range shells {
		start, end := i*leftStripe, len(x)-i*rightStripe
		shells[i] = shell{start: start, leftEnd: start + leftStripe, rightStart: end - rightStripe, end: end}
	}
	innermost := &shells[workers-1]
	innermost.leftEnd, innermost.rightStart = innermost.end, innermost.start
	s.crew.run(j, workers)
	j.x = nil

	// Move what each shell left undone inwards, past the finished elements, to join the rest of it.
	left, right := innermost.left, innermost.right
	via := s.buffer[W](depth, blockWords[W]())
	for i := workers - 2; i >= 0; i-- {
		sh := shells[i]
		exchangeParts(x[sh.left:left], sh.leftEnd-sh.left, via)
		exchangeParts(x[right:sh.right], sh.rightStart-right, via)
		left, right = left-(sh.leftEnd-sh.left), right+(sh.right-sh.rightStart)
	}
	// Finished elements are split again if that is what it takes to have two blocks.
	left, right = max(0, left-2*blockWords[W]()), min(len(x), right+2*blockWords[W]())
	small, _ := s.splitEnds(x[left:right], right-left, 0, o, pivot, depth)
	return left + small
}

func (j *splitJob[W]) work(index int, own *workspace) {
	sh := &j.shells[index]
	left, right := selector[W]{j.kernels, own}.splitEnds(j.x[sh.start:sh.end], sh.leftEnd-sh.start, sh.rightStart-sh.start, j.o, j.pivot, 0)
	sh.left, sh.right = sh.start+left, sh.start+right
}

// exchangeParts moves the elements of x[:cut] behind those of x[cut:], in any order.
func exchangeParts[W word](x []W, cut int, via []W) {
	shorter := min(cut, len(x)-cut)
	for a, b := x[:shorter], x[len(x)-shorter:]; len(a) > 0; {
		n := copy(via, a)
		copy(a, b[:n])
		copy(b, via[:n])
		a, b = a[n:], b[n:]
	}
}
