package files

import (
	"compress/gzip"
	"fmt"
	"io"
)

// Gzip can pack a gigabyte of empty lines into a megabyte, which would take long to find useless.
// Measurements pack tenfold or so. Only a small file, such as a list of zeros, may pack much better.
const (
	maxPacking  = 250
	maxUnpacked = 32 << 20 // bytes that are read however well they were packed
)

var errOverpacked = fmt.Errorf("the file unpacks to over %d MiB and %d times its size, so it holds next to nothing but repeats; "+
	"if it is really meant, unpack it first", maxUnpacked>>20, maxPacking)

type countingReader struct {
	io.Reader
	bytes  int64
	packed *countingReader // of which this one reads the unpacked bytes
}

func (r *countingReader) Read(p []byte) (int, error) {
	if r.packed != nil && r.bytes > max(maxUnpacked, maxPacking*r.packed.bytes) {
		return 0, errOverpacked
	}
	n, err := r.Reader.Read(p)
	r.bytes += int64(n)
	return n, err
}

func inflate(raw io.Reader) (io.Reader, error) {
	packed := &countingReader{Reader: raw}
	unpacked, err := gzip.NewReader(packed)
	return &countingReader{Reader: unpacked, packed: packed}, err
}
