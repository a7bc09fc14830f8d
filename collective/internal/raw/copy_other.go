//go:build !amd64 || purego

package raw

// Copy is copy for slices that do not overlap.
func Copy(to, from []byte) int { return copy(to, from) }
