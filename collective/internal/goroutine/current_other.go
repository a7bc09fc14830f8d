//go:build !amd64 && !arm64

package goroutine

// Current is the same for all goroutines on this processor.
func Current() uintptr { return 0 }
