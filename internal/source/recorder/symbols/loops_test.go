package symbols

import (
	"debug/elf"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatLoopsDo(t *testing.T) {
	kinds := map[string]Loop{"spin": Spins, "idle": Idles, "read": Reads, "work": Works}
	for compiler, more := range map[string]string{"x86_64-linux-gnu-gcc": "-mfma -fcf-protection", "aarch64-linux-gnu-gcc": "-mbranch-protection=standard"} {
		t.Run(compiler, func(t *testing.T) {
			for _, level := range []string{"-O0", "-O2", "-O2 " + more} {
				path := filepath.Join(t.TempDir(), "loops.so")
				run(t, compiler, append(strings.Fields(level), "-shared", "-fPIC", "-nostdlib", "-o", path, "testdata/loops.c")...)
				found, inWorkingLoops := loopsByFunction(t, path)
				for name := range found {
					prefix, _, _ := strings.Cut(name, "_")
					assert.Equal(t, kinds[prefix], found[name], "%s with %s", name, level)
				}
				require.Len(t, found, 39)
				assert.True(t, inWorkingLoops["part_next"], level)
				assert.False(t, inWorkingLoops["part_get"], level)
			}
		})
	}
}

// loopsByFunction returns the most that any of a function's loops is like waiting, and the functions that working loops run.
func loopsByFunction(t *testing.T, path string) (found map[string]Loop, inWorkingLoops map[string]bool) {
	var r Resolver
	defer r.Close()
	file := asItIs(t, path)
	found, inWorkingLoops = map[string]Loop{}, map[string]bool{}
	o := r.object(file)
	for _, s := range o.symbols {
		// These files are loaded at their offsets.
		for _, at := range reachable(o, s.Value, map[uint64]bool{}) {
			kind, code := r.LoopAt(Address{file, at})
			found[s.Name] = max(found[s.Name], kind)
			for _, address := range code {
				inWorkingLoops[r.Function(address).Name] = true
			}
		}
	}
	return found, inWorkingLoops
}

func reachable(o *object, from uint64, seen map[uint64]bool) []uint64 {
	if seen[from] {
		return nil
	}
	seen[from] = true
	addresses, i := []uint64{from}, o.instructionAt(from)
	for n, next := range i.next {
		if n == 0 || i.name != "CALL" {
			addresses = append(addresses, reachable(o, next, seen)...)
		}
	}
	return addresses
}

func FuzzLoops(f *testing.F) {
	f.Add([]byte("\x8b\x07\x85\xc0\x74\xfa"), false)
	f.Add([]byte("\x01\x00\x40\xb9\xe1\xff\xff\x34"), true)
	f.Fuzz(func(t *testing.T, code []byte, isArm bool) {
		machine, reads := map[bool]elf.Machine{false: elf.EM_X86_64, true: elf.EM_AARCH64}[isArm], 0
		loopAt(0, func(address uint64) *instruction {
			reads++
			return decode(machine, code[min(address, uint64(len(code))):], address)
		})
		assert.LessOrEqual(t, reads, maxInstructionsTried+instructionsAhead)
	})
}
