package tui

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

func fromHome(path string) string {
	if rest, atHome := strings.CutPrefix(path, "~/"); atHome {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return path
}

// writeNew refuses a name that is taken, which is more likely a slip than a wish to lose that file.
func writeNew(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, os.ErrExist) {
		return errors.New(path + " is there already: give another name")
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
