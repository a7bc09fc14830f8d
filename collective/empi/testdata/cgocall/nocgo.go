//go:build !cgo

package cgocall

// Pass panics on an empty buf, as empi does.
func Pass(buf []byte) { _ = buf[0] }
