package input

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// monitoringName is how Open MPI names the file of a rank: PREFIX.RANK.prof.
var monitoringName = regexp.MustCompile(`(?i)^(.*)\.(\d+)\.prof(\.gz)?$`)

// Files returns the files that paths stand for, none of which an output may replace.
func Files(paths ...string) ([]string, error) {
	var all []string
	for _, path := range paths {
		names, err := expand(path)
		if err != nil {
			return nil, err
		}
		all = append(all, names...)
	}
	return all, nil
}

func expand(path string) ([]string, error) {
	if isFolder(path) {
		return expandFolder(path)
	}
	info, err := os.Stat(path)
	// A prefix is often the name of the program, which lies in the same folder.
	isProgram := err == nil && info.Mode()&0o111 != 0 && filepath.Ext(path) == ""
	if path == "-" || !isProgram && !errors.Is(err, fs.ErrNotExist) {
		return []string{path}, nil
	}
	neighbors, _ := filesIn(filepath.Dir(path)) // if there is no such folder, there is no such file either
	prefix := strings.TrimSuffix(filepath.Clean(path), ".")
	matches := slices.DeleteFunc(neighbors, func(name string) bool {
		match := monitoringName.FindStringSubmatch(name)
		return match == nil || match[1] != prefix
	})
	switch {
	case len(matches) > 0:
		return matches, nil
	case isProgram:
		return []string{path}, nil
	}
	return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
}

// expandFolder leaves out the job's other output where there are files of Open MPI's monitoring or of TAU.
func expandFolder(folder string) ([]string, error) {
	names, err := filesIn(folder)
	switch {
	case err != nil:
		return nil, err
	case len(names) == 0:
		return nil, fmt.Errorf("%s: the folder holds no files", folder)
	}
	for _, tool := range []*regexp.Regexp{monitoringName, tauName} {
		if slices.ContainsFunc(names, tool.MatchString) {
			return slices.DeleteFunc(names, func(name string) bool { return !tool.MatchString(name) }), nil
		}
	}
	return names, nil
}

func filesIn(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		if !strings.HasPrefix(entry.Name(), ".") && (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink && !isFolder(name)) {
			names = append(names, name)
		}
	}
	return names, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.IsDir()
}
