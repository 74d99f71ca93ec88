package project_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestFetchErrorQuotesGitWithoutCredentials(t *testing.T) {
	r, _, _ := newRepoWithRemote(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "echo of canary-body", http.StatusBadGateway)
	}))
	defer server.Close()
	t.Setenv("no_proxy", "*")
	r.runGit("config", "http.extraHeader", "Authorization: Bearer canary-header")
	r.runGit("config", "ssh.variant", "simple")

	for _, c := range []struct{ url, sshCommand, expected string }{
		{strings.Replace(server.URL, "//", "//canary-user:canary-password@", 1) + "/canary-path?token=canary", "false", "returned error: 502"},
		{"git@forge.test:acme/shop.git", "no-such-ssh", "no-such-ssh"},
		{"git@forge.test:acme/shop.git", "echo 'git@forge.test: Permission denied (publickey).' >&2; false", "Permission denied (publickey)"},
		{"git@forge.test:acme/shop.git", "echo 'fatal: bad canary-header' >&2; echo password=canary >&2; false", "bad [secret]"},
	} {
		r.runGit("remote", "set-url", "origin", c.url)
		r.runGit("config", "core.sshCommand", c.sshCommand)
		_, err := r.newProject().GetDiff(t.Context(), "12")
		if assertUserError(t, err, c.expected); strings.Contains(err.Error(), "canary") {
			t.Errorf("a credential is in %q", err)
		}
	}
}
