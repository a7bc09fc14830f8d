package recorder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// NamePrefix starts the file name of every build of the recorder.
const NamePrefix = "outlierprobe-recorder-"

// Library is a built recorder.
type Library struct {
	Path    string
	scratch string // a folder that holds only this build, when no cache could
}

// IsCached says whether the library stays after Close.
func (l *Library) IsCached() bool { return l.scratch == "" }

// Close removes a library that is in no cache.
func (l *Library) Close() error {
	if l.IsCached() {
		return nil
	}
	return os.RemoveAll(l.scratch)
}

// Load returns the recorder, which it builds on first use; with the named compiler, unless that is "".
// The cache is in the user's cache folder or, if that cannot be used, in a private folder in the temporary one.
// Any number of processes may call it at once.
func Load(compiler string) (*Library, error) {
	name, err := libraryName()
	if err != nil {
		return nil, err
	}
	tmp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	private := fmt.Sprintf("outlierprobe-%d", os.Geteuid())
	for _, cache := range []string{HomeCache(), filepath.Join(tmp, private)} { // an empty name fails
		if path, err := loadFrom(cache, name, compiler); err == nil {
			return &Library{Path: path}, nil
		}
	}
	// Someone else has taken those names, or else this fails too and says why.
	library := new(Library)
	if library.scratch, err = os.MkdirTemp(tmp, private+"-"); err == nil {
		library.Path, err = loadFrom(library.scratch, name, compiler)
	}
	if errors.Is(err, errNoCompiler) {
		return nil, errors.Join(err, library.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot build the recorder: %w", errors.Join(err, library.Close()))
	}
	return library, nil
}

// HomeCache returns the cache in the user's cache folder, or "" if the user has none.
func HomeCache() string {
	home, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, "outlierprobe")
}

// libraryName changes with the recorder's source.
func libraryName() (string, error) {
	sum := sha256.New()
	fmt.Fprintln(sum, runtime.GOARCH, compileFlags)
	err := fs.WalkDir(embedded, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		source, err := embedded.ReadFile(path)
		sum.Write(source)
		return err
	})
	return fmt.Sprintf("%s%x.so", NamePrefix, sum.Sum(nil)[:10]), err
}

func loadFrom(cache, name, compiler string) (string, error) {
	if err := MakePrivate(cache); err != nil {
		return "", err
	}
	path := filepath.Join(cache, name)
	if Preloadable(path) == nil {
		return path, nil
	}
	lock, err := os.OpenFile(filepath.Join(cache, "lock"), os.O_RDWR|os.O_CREATE, 0o700)
	if err != nil {
		return "", err
	}
	defer lock.Close() //nolint:errcheck // nothing is written to it
	if err := Preloadable(lock.Name()); err != nil {
		return "", err
	}
	// The lock only saves work, so a file system without locks does no harm: the rename is what is safe.
	_ = unix.Flock(int(lock.Fd()), unix.LOCK_EX)
	if Preloadable(path) == nil {
		return path, nil
	}
	return path, install(compiler, path)
}

// Preloadable says why the dynamic loader could not take the executable file at path from LD_PRELOAD.
func Preloadable(path string) error {
	if strings.ContainsAny(path, " :$") {
		return fmt.Errorf("%s: LD_PRELOAD cannot hold a path with a space, a colon or a dollar sign", path)
	}
	// This fails on a file system that is mounted noexec, too.
	if err := unix.Access(path, unix.R_OK|unix.X_OK); err != nil {
		return fmt.Errorf("%s cannot be executed: %w", path, err)
	}
	return nil
}

// MakePrivate makes sure that dir is a folder whose files no other user can have put there, or can swap.
func MakePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	parent, err := os.Stat(filepath.Dir(dir))
	if err != nil {
		return err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	mine := ok && info.IsDir() && int(stat.Uid) == os.Geteuid() && info.Mode()&0o022 == 0
	if !mine || parent.Mode()&0o002 != 0 && parent.Mode()&fs.ModeSticky == 0 {
		return fmt.Errorf("other users could change %s", dir)
	}
	return nil
}

func install(compiler, path string) (err error) {
	dir, err := os.MkdirTemp(filepath.Dir(path), "build-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	built, err := Build(compiler, dir)
	if err != nil {
		return err
	}
	// A crash must not leave an empty file under the final name.
	file, err := os.Open(built)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Chmod(0o755), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(built, path)
}
