package cli

import (
	"slices"
	"testing"
)

func TestBaseURLInheritsNoOAuthToken(t *testing.T) {
	driver := Driver{InheritedEnv: []string{"X_OAUTH_TOKEN", "X_API_KEY"}}
	for baseURL, expected := range map[string][]string{"": driver.InheritedEnv, "http://gateway.test": {"X_API_KEY"}} {
		if actual := New(driver, Config{BaseURL: baseURL}).listInheritedVars(); !slices.Equal(actual, expected) {
			t.Errorf("BaseURL %q: actual %q, expected %q", baseURL, actual, expected)
		}
	}
}
