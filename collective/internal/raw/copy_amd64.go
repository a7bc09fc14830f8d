//go:build !purego

package raw

import "golang.org/x/sys/cpu"

// Copy is copy for slices that do not overlap. REP MOVSB overwrites whole cache lines without first
// fetching them from the core that last read them, as copy's vector stores do.
// Between cores that share no cache, that is three times as fast.
func Copy(to, from []byte) int {
	n := min(len(to), len(from))
	if n < 2048 || !cpu.X86.HasERMS {
		return copy(to, from)
	}
	repMovsb(&to[0], &from[0], n)
	return n
}

//go:noescape
func repMovsb(to, from *byte, n int)
