package harness

import "testing"

// AssertContains checks that text, with markup removed, contains each of parts.
func AssertContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !ContainsAll(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// AssertNotContains checks that text, with markup removed, contains none of parts.
func AssertNotContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if ContainsAll(text, part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}
