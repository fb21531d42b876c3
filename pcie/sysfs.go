package pcie

import (
	"io"
	"io/fs"
	"path"
	"strings"
)

const (
	// maxFile is the most that an attribute or a function's config space holds.
	maxFile = 4096
	// maxLinks ends a loop of links where the kernel does.
	maxLinks = 40
)

// readFile returns the start of a file, whatever size the file claims to have.
func readFile(sys fs.FS, name string, size int64) ([]byte, error) {
	file, err := sys.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, size))
}

// readText returns "" for a file that cannot be read. Callers keep only what they can parse, so
// no stray character leaves this package.
func readText(sys fs.FS, name string) string {
	data, err := readFile(sys, name, maxFile)
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(data))
}

// resolve returns name with every link in it followed. It reports false when the path dangles,
// loops or leaves the tree.
func resolve(sys fs.FS, name string) (string, bool) {
	resolved, rest := ".", name
	for links := 0; rest != ""; {
		var element string
		element, rest, _ = strings.Cut(rest, "/")
		next := path.Join(resolved, element)
		info, err := fs.Lstat(sys, next)
		if err != nil {
			return "", false
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}
		links++
		target, err := fs.ReadLink(sys, next)
		if err != nil || links > maxLinks || path.IsAbs(target) {
			return "", false
		}
		rest = target + "/" + rest
	}
	return resolved, true
}
