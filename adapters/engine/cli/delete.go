package cli

import (
	"io/fs"
	"os"
	"strings"
)

// Most CLIs can delete files only through a shell, which is disabled. The model writes deleteMarker to a file instead, and the
// engine deletes that file.
const (
	deleteMarker       = "ROUNDTABLE: DELETE THIS FILE"
	deleteInstructions = "\n\nTo delete a file, overwrite it with this one line, and it is removed when you finish:\n" + deleteMarker + "\n"
)

func deleteMarkedFiles(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil || info.Size() > int64(2*len(deleteMarker)) {
			return err
		}
		text, err := root.ReadFile(name)
		if err != nil || strings.TrimSpace(string(text)) != deleteMarker {
			return err
		}
		return root.Remove(name)
	})
}
