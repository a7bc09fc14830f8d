// Package cgocall lets the tests' stand-in for empi meet cgo's pointer checks, since a test file cannot import C.
package cgocall

// static void take(void *buffer) { (void)buffer; }
import "C"

import "unsafe"

// Pass hands buf to C as empi does: through an untyped pointer, for which cgo checks the whole object around it.
func Pass(buf []byte) {
	untyped := unsafe.Pointer(&buf[0])
	C.take(untyped)
}
