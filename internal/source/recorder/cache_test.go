package recorder

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fakeCompiler returns a compiler that makes an empty library, and a function that says how often it has.
func fakeCompiler(t *testing.T) (compiler string, builds func() int) {
	compiler = filepath.Join(t.TempDir(), "compiler")
	script := "#!/bin/sh\n" + `echo >>"$0.log"; : >recorder.so`
	require.NoError(t, os.WriteFile(compiler, []byte(script), 0o700))
	return compiler, func() int {
		log, _ := os.ReadFile(compiler + ".log")
		return strings.Count(string(log), "\n")
	}
}

// isolate gives the test its own cache folder and temporary folder.
func isolate(t *testing.T) (home, tmp string) {
	home, tmp = t.TempDir(), t.TempDir()
	t.Setenv("XDG_CACHE_HOME", home)
	t.Setenv("TMPDIR", tmp)
	return home, tmp
}

func TestLoadBuildsOnce(t *testing.T) {
	compiler, builds := fakeCompiler(t)
	isolate(t)
	var ranks sync.WaitGroup
	for range 16 {
		ranks.Go(func() {
			library, err := Load(compiler)
			if assert.NoError(t, err) {
				assert.FileExists(t, library.Path)
			}
		})
	}
	ranks.Wait()
	assert.Equal(t, 1, builds())

	t.Setenv("PATH", t.TempDir())
	_, err := Load("")
	require.NoError(t, err, "a cached recorder needs no compiler")
	isolate(t)
	_, err = Load("")
	assert.ErrorIs(t, err, errNoCompiler)
}

func TestLoadAvoidsUnsafeCaches(t *testing.T) {
	for name, spoil := range map[string]func(t *testing.T, cache string){
		"writable by others": func(t *testing.T, cache string) { require.NoError(t, os.Chmod(cache, 0o777)) },
		"in a folder where others can swap it": func(t *testing.T, cache string) {
			require.NoError(t, os.Chmod(filepath.Dir(cache), 0o777))
		},
		"a link": func(t *testing.T, cache string) {
			require.NoError(t, os.Rename(cache, cache+".real"))
			require.NoError(t, os.Symlink(cache+".real", cache))
		},
		"another user's": func(t *testing.T, cache string) {
			if os.Chown(cache, 65533, 65533) != nil {
				t.Skip("only root can give a folder away")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			compiler, _ := fakeCompiler(t)
			_, tmp := isolate(t)
			caches := []string{filepath.Join(os.Getenv("XDG_CACHE_HOME"), "outlierprobe"), filepath.Join(tmp, fmt.Sprint("outlierprobe-", os.Geteuid()))}
			for _, cache := range caches {
				library, err := Load(compiler)
				require.NoError(t, err)
				require.Equal(t, cache, filepath.Dir(library.Path))
				spoil(t, cache)
			}
			library, err := Load(compiler)
			if name == "in a folder where others can swap it" {
				assert.ErrorContains(t, err, "other users could change")
				return
			}
			require.NoError(t, err)
			assert.NotContains(t, caches, filepath.Dir(library.Path))
			require.NoError(t, library.Close())
			assert.NoDirExists(t, filepath.Dir(library.Path))
		})
	}
}

func TestLoadAvoidsPathsThatCannotBePreloaded(t *testing.T) {
	compiler, _ := fakeCompiler(t)
	home, tmp := isolate(t)
	t.Setenv("XDG_CACHE_HOME", filepath.Join(home, "Jo Doe"))
	library, err := Load(compiler)
	require.NoError(t, err)
	assert.Equal(t, tmp, filepath.Dir(filepath.Dir(library.Path)))
}

func TestLoadShowsTheCompilersComplaint(t *testing.T) {
	compiler, _ := fakeCompiler(t)
	require.NoError(t, os.WriteFile(compiler, []byte("#!/bin/sh\necho 'stdio.h: No such file' >&2; exit 1"), 0o700))
	home, _ := isolate(t)
	_, err := Load(compiler)
	require.ErrorContains(t, err, "stdio.h: No such file")
	left, err := filepath.Glob(filepath.Join(home, "outlierprobe/*"))
	require.NoError(t, err)
	assert.Len(t, left, 1, "only the lock")
}
