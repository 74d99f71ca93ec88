// Package corpus reads public test data from ../shared/data, relative to the repository root.
package corpus

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Names of the files that contain real model output.
const (
	AnswersFile = "answers.jsonl"
	DebatesFile = "debates.jsonl"
)

// OpenFile opens the named data file. It returns fs.ErrNotExist if the file is missing.
func OpenFile(name string) (*os.File, error) {
	_, sourcePath, _, _ := runtime.Caller(0)
	return os.Open(filepath.Join(filepath.Dir(sourcePath), "../../../../shared/data", name))
}

// ReadRows decodes the named JSON Lines file.
func ReadRows[T any](name string) (rows []T, err error) {
	file, err := OpenFile(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); decoder.More(); {
		var row T
		if err := decoder.Decode(&row); err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// LoadReplies returns every reply in the named files. It skips the test if a file is missing.
func LoadReplies(tb testing.TB, names ...string) (texts []string) {
	tb.Helper()
	for _, name := range names {
		rows, err := ReadRows[struct {
			Text  string
			Turns []struct{ Text string }
		}](name)
		if errors.Is(err, fs.ErrNotExist) {
			tb.Skipf("needs ../shared/data/%s", name)
		} else if err != nil {
			tb.Fatal(err)
		}
		for _, row := range rows {
			if row.Text != "" {
				texts = append(texts, row.Text)
			}
			for _, turn := range row.Turns {
				texts = append(texts, turn.Text)
			}
		}
	}
	return texts
}
