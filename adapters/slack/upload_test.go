package slack_test

import (
	"testing"

	"roundtable/bot/relay"
	"roundtable/internal/testutil/slackfake"
)

func TestUploadHostFailureIsClassified(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	thread := f.createThread("general")
	for status, expected := range map[int]relay.ErrorKind{403: relay.Rejected, 404: relay.Rejected, 413: relay.Rejected, 408: relay.Transient, 503: relay.Transient} {
		f.FailUploads(status)
		_, err := f.tryPost(thread, relay.Message{Key: "a", File: &relay.File{Name: "a.md", Content: "text"}})
		assertErrorKind(t, err, expected, "")
	}
}
