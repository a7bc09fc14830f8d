package symbols

import (
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Compilers add these to the copies, parts and parallel regions that they make of a function.
var cloneSuffix = regexp.MustCompile(`(\.(constprop|isra|part|cold|lto_priv|localalias|_omp_fn|omp_outlined(_debug__)?|llvm|[0-9]+))+$`)

var mangledNames = []struct {
	mangled  *regexp.Regexp
	readable string
}{
	{regexp.MustCompile(`^__([a-z]\w*?)_MOD_(\w+)$`), "$1::$2"},      // gfortran
	{regexp.MustCompile(`^([a-z]\w*?)_mp_([a-z]\w*)_$`), "$1::$2"},   // Intel
	{regexp.MustCompile(`^_QM([a-z0-9_]+)P([a-z0-9_]+)$`), "$1::$2"}, // flang
	{regexp.MustCompile(`^(MAIN__?|_QQmain)$`), "the main program"},  // all three
	{regexp.MustCompile(`^([a-z](?:[a-z0-9_]*[a-z0-9])?)_$`), "$1"},  // outside a module
	// The C library picks one of many versions for the processor.
	{regexp.MustCompile(`^__([a-z0-9]+)_(?:avx|evex|sse|ssse|fma|erms|sve|a64fx|generic)\w*$`), "$1"},
}

// readableName demangles a name of C++, Rust or Fortran, and gives all the clones of a function one name.
func readableName(symbol string) string {
	const maxLengthBits = 10 // a template can expand without bound
	name := cloneSuffix.ReplaceAllString(symbol, "")
	for _, form := range mangledNames {
		if form.mangled.MatchString(name) {
			return form.mangled.ReplaceAllString(name, form.readable)
		}
	}
	return strings.ToValidUTF8(demangle.Filter(name, demangle.NoClones, demangle.MaxLength(maxLengthBits)), "?")
}
