package config

import (
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"roundtable/internal/clock"

	"roundtable/adapters/tomlpos"
)

// setting is one value from the file or the environment. Its conversion methods record a validation error if the value is
// invalid.
type setting struct {
	doc   *document
	key   string
	value any // nil when absent
	*tomlpos.Position
}

func (s setting) isFromEnv() bool { return s.Line == 0 }

func (s setting) isEmpty() bool { return s.value == nil || s.value == "" }

func (s setting) addErrorf(format string, args ...any) {
	location := s.key
	if !s.isFromEnv() {
		location = fmt.Sprintf("%s:%d: %s", s.doc.file, s.Line, s.key)
	}
	s.doc.validationErrors = append(s.doc.validationErrors, validationError{s.Line, location + ": " + fmt.Sprintf(format, args...)})
}

// withEnvOverride returns the environment variable's setting if it is non-empty, otherwise s.
func (s setting) withEnvOverride(variable string) setting {
	if override := s.doc.getEnvSetting(variable); !override.isEmpty() {
		return override
	}
	return s
}

func (s setting) requireValue(description string) setting {
	if s.isEmpty() {
		s.addErrorf("is missing; it must be %s", description)
	}
	return s
}

// castValue returns s.value as T, or the zero value if it is absent or has another type.
func castValue[T any](s setting, description string) T {
	value, ok := s.value.(T)
	if !ok && s.value != nil {
		s.addErrorf("must be %s", description)
	}
	return value
}

func (s setting) asString() string { return strings.TrimSpace(castValue[string](s, "text in quotes")) }

func (s setting) asBool() bool { return castValue[bool](s, "true or false, without quotes") }

func (s setting) asPositiveInt(fallback int) int { return s.asIntAtLeast(1, fallback) }

// asIntAtLeast returns an integer of at least minimum, or fallback if absent.
func (s setting) asIntAtLeast(minimum, fallback int) int {
	if s.value == nil {
		return fallback
	}
	n, ok := s.value.(int64)
	hint := ", without quotes"
	if s.isFromEnv() {
		parsed, err := strconv.ParseInt(s.asString(), 10, 64)
		n, ok, hint = parsed, err == nil, ""
	}
	if !ok || n < int64(minimum) {
		s.addErrorf("must be a whole number, %d or more%s", minimum, hint)
	}
	return int(n)
}

// asPositiveNumber returns a positive number, or fallback if absent.
func (s setting) asPositiveNumber(fallback float64) float64 {
	var f float64
	switch value := s.value.(type) {
	case nil:
		return fallback
	case int64:
		f = float64(value)
	case float64:
		f = value
	}
	if f <= 0 || math.IsNaN(f) || math.IsInf(f, 0) {
		s.addErrorf("must be a number above 0, without quotes")
	}
	return f
}

func (s setting) asDuration(fallback time.Duration) time.Duration {
	if s.isEmpty() {
		return fallback
	}
	text, _ := s.value.(string)
	d, err := clock.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err != nil || d <= 0 {
		s.addErrorf(`must be a length of time with its unit, such as "90s", "15m" or "1h"`)
	}
	return d
}

// asEnum returns one of choices, matched case-insensitively, or "" if absent.
func (s setting) asEnum(choices ...string) string {
	text := strings.ToLower(s.asString())
	if text != "" && !slices.Contains(choices, text) {
		s.addErrorf("cannot be %q%s", text, formatSuggestion(text, choices))
	}
	return text
}

// asList returns the elements of an array.
func (s setting) asList(description string) (elements []setting) {
	for i, value := range castValue[[]any](s, description) {
		elements = append(elements, setting{s.doc, s.key, value, s.FindElement(i)})
	}
	return elements
}

// asStringList returns strings that must each match pattern. description explains pattern in errors.
func (s setting) asStringList(pattern *regexp.Regexp, description string) []string {
	var texts []string
	for _, element := range s.asList("a list in square brackets, each item " + description) {
		text, _ := element.value.(string)
		if text = strings.TrimSpace(text); !pattern.MatchString(text) {
			element.addErrorf("each item must be in quotes, and %s", description)
		}
		texts = append(texts, text)
	}
	return texts
}

// asURL returns an HTTP URL without a trailing slash. Errors omit the value, which may contain a password.
func (s setting) asURL() string {
	text := strings.TrimRight(s.asString(), "/")
	if text != "" && !isURL(text, "http", "https") {
		s.addErrorf("must be a URL that starts with http:// or https://")
	}
	return text
}

func isURL(text string, schemes ...string) bool {
	scheme, _, ok := strings.Cut(text, "://")
	_, err := url.Parse(text)
	return ok && err == nil && slices.Contains(schemes, scheme)
}

// asPath returns an absolute path, or "" if absent. A relative path is resolved against the config file's directory, or against
// the working directory if it comes from the environment.
func (s setting) asPath() string {
	path := s.asString()
	switch {
	case path == "":
		return ""
	case path == "~" || strings.HasPrefix(path, "~/"):
		home := s.doc.getenv("HOME")
		if home == "" {
			s.addErrorf("starts with ~, but HOME is not set")
		}
		return filepath.Join(home, path[1:])
	case s.isFromEnv():
		path, _ = filepath.Abs(path) // fails only without a working directory
	}
	return s.doc.resolvePath(path)
}
