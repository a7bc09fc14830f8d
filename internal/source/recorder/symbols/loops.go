package symbols

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// Loop is what a loop does.
type Loop uint8

// From the least like waiting to the most.
const (
	NoLoop Loop = iota // none that is short, in code that does not compute
	Works              // it computes, or changes an array
	Reads              // it only reads its way through memory
	Idles              // it does neither, but may count, read the clock or retry something
	Spins              // only something else can end it
)

// Loops that wait are short, even without optimization. Only those that spin must be shorter still.
const maxSpinInstructions, maxLoopInstructions = 32, 96

// So many steps of the search for loops may end at one instruction, and so many are taken in all.
const maxVisits, maxInstructionsTried = 4, 512

// Outside short loops, code works if one of its next so many instructions computes or moves such a result.
const instructionsAhead = 16

// LoopAt says what the loops around an address do. For one that works, it also returns its code,
// which includes the functions that it calls. Code that cannot be read may be any loop, so it idles.
func (r *Resolver) LoopAt(a Address) (kind Loop, code []Address) {
	o := r.object(a.File)
	if o == nil {
		return Idles, nil
	}
	defer ignorePanic()
	start, loaded := o.virtualAddress(a.Offset)
	if !loaded {
		return NoLoop, nil
	}
	kind, working := loopAt(start, o.instructionAt)
	for _, i := range working {
		code = append(code, Address{a.File, a.Offset + i.address - start})
	}
	return kind, code
}

// loopAt lets the innermost loop decide for work: an outer one that passes through it once would seem to do nothing.
func loopAt(start uint64, instructionAt func(uint64) *instruction) (kind Loop, working []*instruction) {
	for loop := range loopsThrough(start, instructionAt) {
		if kind == Works && len(loop) > maxSpinInstructions {
			break
		}
		switch this := kindOf(loop); {
		case this == Spins:
			return Spins, nil
		case kind == Works:
		case this == Works && kind != Idles:
			kind, working = Works, loop
		default:
			kind = max(kind, this)
		}
	}
	if kind == NoLoop && computesFrom(start, instructionAt) {
		return Works, nil
	}
	return kind, working
}

func computesFrom(address uint64, instructionAt func(uint64) *instruction) bool {
	for range instructionsAhead {
		i := instructionAt(address)
		if i.name == "" || i.computes || slices.ContainsFunc(i.from, floating.MatchString) { // the decoder lacks most vector instructions
			return true
		}
		if len(i.next) == 0 {
			break
		}
		address = i.next[0]
	}
	return false
}

// loopsThrough yields paths that lead back to start, the shortest first. They follow calls within the file.
func loopsThrough(start uint64, instructionAt func(uint64) *instruction) iter.Seq[[]*instruction] {
	type step struct {
		*instruction
		before, call *step // call is the one that has not returned yet
		length       int
	}
	return func(yield func([]*instruction) bool) {
		queue, visits := []*step{{instruction: instructionAt(start), length: 1}}, map[uint64]int{}
		for at := 0; at < len(queue); at++ {
			s := queue[at]
			next, call := s.next, s.call
			switch {
			case s.depthChange() > 0:
				next, call = next[1:], s
			case s.depthChange() < 0 && call != nil:
				next, call = call.next[:1], call.call
			}
			for _, address := range next {
				if address == start && call == nil {
					loop := make([]*instruction, s.length)
					for on := s; on != nil; on = on.before {
						loop[on.length-1] = on.instruction
					}
					if !yield(loop) {
						return
					}
				} else if visits[address]++; visits[address] <= maxVisits && s.length < maxLoopInstructions && len(queue) < maxInstructionsTried {
					queue = append(queue, &step{instructionAt(address), s, call, s.length + 1})
				}
			}
		}
	}
}

// place is a register, or memory as the function at that depth of calls names it.
type place struct {
	name  string
	depth int
}

func placeAt(name string, depth int) place {
	if !strings.Contains(name, "(") {
		depth = 0
	}
	return place{name, depth}
}

func kindOf(loop []*instruction) Loop {
	var hints, calls, stores, isOdd bool
	carried, depth := map[place]bool{}, 0
	for _, i := range loop {
		hints = hints || slices.Contains([]string{"PAUSE", "YIELD", "WFE", "ISB"}, i.name)
		calls, stores, isOdd = calls || i.name == "CALL", stores || i.stores, isOdd || !i.isPlain
		changed := i.to
		if i.steps {
			changed = slices.Concat(changed, i.addresses)
		}
		for _, name := range changed {
			carried[placeAt(name, depth)] = true
		}
		depth += i.depthChange()
	}
	// What a round is left with from before the loop dies out, unless it feeds itself.
	var walks, computes bool
	for range loop {
		before := len(carried)
		if walks, computes = goRound(loop, carried); len(carried) == before {
			break
		}
	}
	switch {
	case len(loop) <= maxSpinInstructions && !calls && (hints || !isOdd && !stores && len(carried) == 0):
		return Spins
	case computes, walks && stores:
		return Works
	case walks:
		return Reads
	}
	return Idles
}

// goRound updates the places whose values come from earlier rounds, and says whether such values are addresses, and are computed with.
func goRound(loop []*instruction, carried map[place]bool) (walks, computes bool) {
	depth := 0
	isCarried := func(name string) bool { return carried[placeAt(name, depth)] }
	for _, i := range loop {
		walks = walks || slices.ContainsFunc(i.addresses, isCarried)
		carries := slices.ContainsFunc(i.from, isCarried)
		computes = computes || carries && i.computes
		for _, name := range i.to {
			carried[placeAt(name, depth)] = carries
		}
		depth += i.depthChange()
	}
	maps.DeleteFunc(carried, func(_ place, is bool) bool { return !is })
	return walks, computes
}
