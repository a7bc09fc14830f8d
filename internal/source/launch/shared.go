package launch

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder"
)

// Two hidden files may have to reach other hosts while a job runs: a copy of the recorder, and the collector's contact.
func (f *folder) libraryIn(dir string) string {
	return filepath.Join(dir, "."+recorder.NamePrefix+f.job+".so")
}

func (f *folder) contactIn(dir string) string {
	return filepath.Join(dir, ".outlierprobe-contact-"+f.job)
}

// chosenDirs returns the user's folder, if there is one.
func (f *folder) chosenDirs() []string {
	if f.mirror == nil {
		return nil
	}
	return []string{f.mirror.to}
}

// likelySharedDirs returns the folders that the hosts of a cluster usually have in common: the working folder, then the cache.
func likelySharedDirs() []string {
	working, _ := os.Getwd() // it may have been removed
	return slices.DeleteFunc([]string{working, recorder.HomeCache()}, func(dir string) bool { return dir == "" })
}

func isTemporary(path string) bool {
	return slices.ContainsFunc([]string{os.TempDir(), "/tmp"}, func(dir string) bool {
		return strings.HasPrefix(path, filepath.Clean(dir)+"/")
	})
}

// shareLibrary returns the path under which the ranks on all hosts are to find the library.
// A cache in the home folder is taken to be shared. One in the temporary folder is not,
// and on another host anyone could have put a library under its well-known name.
func (f *folder) shareLibrary(library string, otherHosts bool) string {
	places := slices.DeleteFunc(f.chosenDirs(), isTemporary)
	if working, err := os.Getwd(); err == nil && isTemporary(library) && otherHosts {
		places = append(places, working)
	}
	if isTemporary(library) && f.usable {
		places = append(places, f.dir)
	}
	for _, dir := range places {
		path := f.libraryIn(dir)
		data, err := os.ReadFile(library)
		if err == nil && replaceFile(path, data, 0o755) == nil && recorder.Preloadable(path) == nil {
			return path
		}
	}
	return library
}

// contactFiles returns where a rank looks for the contact, in the form of the PATH.
func (f *folder) contactFiles() string {
	var paths []string
	for _, dir := range slices.Concat([]string{f.dir}, f.chosenDirs(), likelySharedDirs()) {
		paths = append(paths, f.contactIn(dir))
	}
	return strings.Join(paths, string(filepath.ListSeparator))
}

// shareContact leaves the contact for ranks that have an "outlierprobe run" of their own, and so cannot inherit it.
func (f *folder) shareContact(contact string, everywhere bool) {
	dirs := f.dirs()
	if everywhere {
		dirs = append(dirs, likelySharedDirs()...)
	}
	for _, dir := range dirs {
		_ = replaceFile(f.contactIn(dir), []byte(contact), 0o600) // one is enough, and silent ranks are reported
	}
}

func (f *folder) removeShared() error {
	var failures []error
	for _, dir := range slices.Concat(f.dirs(), likelySharedDirs()) {
		for _, path := range []string{f.libraryIn(dir), f.contactIn(dir)} {
			if _, err := os.Lstat(path); err == nil {
				failures = append(failures, os.Remove(path))
			}
		}
	}
	return errors.Join(failures...)
}
