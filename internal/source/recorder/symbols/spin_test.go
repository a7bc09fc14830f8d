package symbols

import (
	"debug/elf"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLoopsThatSpin(t *testing.T) {
	for _, compiler := range []string{"gcc", "aarch64-linux-gnu-gcc"} {
		t.Run(compiler, func(t *testing.T) {
			for _, level := range []string{"-O0", "-O2"} {
				path := filepath.Join(t.TempDir(), "loops.so")
				run(t, compiler, level, "-shared", "-fPIC", "-nostdlib", "-o", path, "testdata/loops.c")
				found := spinningFunctions(t, path)
				require.Len(t, found, 23)
				for name, spins := range found {
					assert.Equal(t, strings.HasPrefix(name, "spin_"), spins, "%s with %s", name, level)
				}
			}
		})
	}
}

// spinningFunctions says by name whether any of a function's instructions is in a loop that spins.
func spinningFunctions(t *testing.T, path string) map[string]bool {
	var r Resolver
	defer r.Close()
	file, found := asItIs(t, path), map[string]bool{}
	o := r.object(file)
	for _, s := range o.symbols {
		// These files are loaded at their offsets.
		for _, at := range reachable(o, s.Value, map[uint64]bool{}) {
			found[s.Name] = found[s.Name] || r.Spins(Address{file, at})
		}
	}
	return found
}

func reachable(o *object, from uint64, seen map[uint64]bool) []uint64 {
	if seen[from] {
		return nil
	}
	seen[from] = true
	addresses := []uint64{from}
	for _, next := range o.instructionAt(from).next {
		addresses = append(addresses, reachable(o, next, seen)...)
	}
	return addresses
}

func FuzzSpins(f *testing.F) {
	f.Add([]byte("\x8b\x07\x85\xc0\x74\xfa"), false)
	f.Add([]byte("\x01\x00\x40\xb9\xe1\xff\xff\x34"), true)
	f.Fuzz(func(t *testing.T, code []byte, isArm bool) {
		machine, reads := map[bool]elf.Machine{false: elf.EM_X86_64, true: elf.EM_AARCH64}[isArm], 0
		spinsAt(0, func(address uint64) instruction {
			reads++
			return decode(machine, code[min(address, uint64(len(code))):], address)
		})
		assert.LessOrEqual(t, reads, maxInstructionsTried)
	})
}
