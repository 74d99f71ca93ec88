package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"roundtable/adapters/tomlpos"
)

// document contains a parsed file, its environment, and the validation errors of both.
type document struct {
	file             string
	dir              string // absolute directory of file
	getenv           func(string) string
	tables           []*table // every table read so far, root first
	validationErrors []validationError
}

type validationError struct {
	line    int // 0 for an environment variable
	message string
}

// parseDocument parses data as TOML and returns its root table.
func parseDocument(file string, data []byte, getenv func(string) string) (*table, error) {
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	doc := &document{file: file, dir: dir, getenv: getenv}
	var values map[string]any
	if err := toml.Unmarshal(data, &values); err != nil {
		return nil, formatSyntaxError(file, data, err)
	}
	return setting{doc: doc, value: values, Position: tomlpos.ParsePositions(data)}.asTable(), nil
}

var leadingKeyPattern = regexp.MustCompile(`^\s*([a-z_.]+)\s*[=:]`)

// formatSyntaxError reports the line number and key of err, but not the line's text, which may contain a password.
func formatSyntaxError(file string, data []byte, err error) error {
	syntax, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", file, err)
	}
	line, column := syntax.Position()
	location := fmt.Sprintf("%s:%d", file, line)
	text := bytes.Split(data, []byte("\n"))[line-1]
	if key := leadingKeyPattern.FindSubmatch(text); key != nil {
		location += ": " + string(key[1])
	}
	problem := strings.TrimPrefix(syntax.Error(), "toml: ")
	// For a curly quote or no-break space, the parser reports only the first byte and suggests no fix.
	if r, size := utf8.DecodeRune(text[column-1:]); size > 1 || strings.HasSuffix(problem, "at start of value") {
		problem = fmt.Sprintf("unexpected %#U; put text in straight quotes, with plain spaces around it", r)
	}
	return fmt.Errorf("%s: not valid TOML at column %d: %s", location, column, problem)
}

// collectErrors returns the validation errors in line order. Call it after reading all settings, because it reports unread keys
// as unknown.
func (d *document) collectErrors() error {
	for _, t := range d.tables {
		t.rejectUnknownKeys()
	}
	slices.SortStableFunc(d.validationErrors, func(a, b validationError) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for _, e := range slices.Compact(d.validationErrors) {
		errs = append(errs, errors.New(e.message))
	}
	return errors.Join(errs...)
}

// getEnvSetting returns the environment variable called name as a setting.
func (d *document) getEnvSetting(name string) setting {
	s := setting{doc: d, key: name, Position: &tomlpos.Position{}}
	if text := strings.TrimSpace(d.getenv(name)); text != "" {
		s.value = text
	}
	return s
}

// resolvePath makes path absolute, relative to the config file's directory.
func (d *document) resolvePath(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(d.dir, path)
}
