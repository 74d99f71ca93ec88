package script_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/engine/script"
	"roundtable/bot/turns"
	"roundtable/rt"
)

func mustParse(t *testing.T, source string) turns.Engine {
	t.Helper()
	engine, err := script.Parse("demo.toml", []byte(source))
	require.NoError(t, err)
	return engine
}

func TestFirstMatchingReplyIsAlwaysSelected(t *testing.T) {
	engine := mustParse(t, `replies = [
		{participant = "ann", purpose = "vote", item = 1, version = 2, text = "approve"},
		{participant = "ann", purpose = "vote", text = "block"},
		{participant = "ann", round = 0, text = "aside"},
		{participant = "bo", round = 2, fail = "Out of quota."},
		{purpose = "implement", text = "edited"},
		{purpose = "speak", text = "anyone"},
	]`)
	for expected, req := range map[string]turns.Request{
		"approve":               {Participant: "ann", Purpose: rt.PurposeVote, Item: 1, Version: 2},
		"block":                 {Participant: "ann", Purpose: rt.PurposeVote, Item: 1, Version: 1},
		"aside":                 {Participant: "ann", Purpose: rt.PurposeAnswer},
		"edited":                {Participant: "cy", Purpose: rt.PurposeImplement},
		"anyone":                {Participant: "ann", Purpose: rt.PurposeSpeak, Round: 2},
		"failed: Out of quota.": {Participant: "bo", Purpose: rt.PurposeSpeak, Round: 2},
		`failed: The script demo.toml has no reply for participant = "cy", purpose = "vote", round = 0, item = 3, version = 1.`: {
			Participant: "cy", Purpose: rt.PurposeVote, Item: 3, Version: 1,
		},
	} {
		for range 2 {
			result, err := engine.Run(t.Context(), req, func(turns.Progress) {})
			actual := result.Text
			if failure, ok := errors.AsType[*turns.Failure](err); ok && !failure.Retryable {
				actual = "failed: " + failure.Cause
			}
			if actual != expected {
				t.Errorf("actual %q (%v), expected %q", actual, err, expected)
			}
		}
	}
}

func TestTextStreamsWordByWordOverItsDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := mustParse(t, "[[replies]]\ntext = \"Shard 주문\\nlater.\"\ndelay = \"3s\"")
		start := time.Now()
		var actual []string
		_, err := engine.Run(t.Context(), turns.Request{}, func(p turns.Progress) {
			actual = append(actual, fmt.Sprint(time.Since(start), " ", p.Text))
		})
		expected := []string{"0s Shard", "1s Shard 주문", "2s Shard 주문\nlater.", "3s Shard 주문\nlater."}
		if err != nil || !slices.Equal(actual, expected) {
			t.Errorf("actual %q, %v", actual, err)
		}
	})
}

func TestCancellationInterruptsDelay(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	engine := mustParse(t, "[[replies]]\ntext = 'a b'\ndelay = '1h'")
	if _, err := engine.Run(ctx, turns.Request{}, func(turns.Progress) { stop() }); !errors.Is(err, context.Canceled) {
		t.Errorf("actual %v", err)
	}
}

func TestFilesAreWrittenOnlyInWritableTurns(t *testing.T) {
	engine := mustParse(t, "[[replies]]\ntext = 'Done.'\n[replies.files]\n'db/orders.go' = 'package db'")
	for write, expected := range map[bool]string{true: "package db", false: ""} {
		dir := t.TempDir()
		result, err := engine.Run(t.Context(), turns.Request{Dir: dir, AllowWrite: write}, func(turns.Progress) {})
		if actual, _ := os.ReadFile(filepath.Join(dir, "db/orders.go")); err != nil || result.Text != "Done." || string(actual) != expected {
			t.Errorf("with Write %v: actual %q, %v, and the file %q", write, result.Text, err, actual)
		}
	}
}

func TestParseErrorNamesFileLineAndKey(t *testing.T) {
	for secondReply, expected := range map[string]string{
		`txet = "x"`:                          "demo.toml:5: replies.txet: ",
		`round = "one"`:                       "demo.toml:5: replies.round: ",
		`round = -1`:                          "demo.toml:5: replies.round: ",
		`purpose = "chat"`:                    `demo.toml:5: replies.purpose: "chat" is not one of`,
		`delay = "soon"`:                      `demo.toml:5: replies.delay: "soon" is not a duration`,
		`delay = "-1s"`:                       "demo.toml:5: replies.delay: ",
		"files = {'../up' = 'x'}\ntext = 'x'": `demo.toml:5: replies.files: "../up" is not a path inside`,
		`delay = 5`:                           "demo.toml:5: replies.delay: ",
		`text = "open`:                        "demo.toml:5: ",
		`round = 1`:                           "demo.toml:4: replies.text: a reply needs either text or fail",
		"text = 'x'\nfail = 'y'":              "demo.toml:5: replies.text: a reply needs either text or fail",
	} {
		_, err := script.Parse("demo.toml", []byte("[[replies]]\ntext = 'fine'\n\n[[replies]]\n"+secondReply))
		if err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("%s: actual %v, expected %s…", secondReply, err, expected)
		}
	}
	if _, err := script.Parse("demo.toml", []byte("replies = [\n{text = 'a'},\n{round = 1}]")); !strings.HasPrefix(fmt.Sprint(err), "demo.toml:3: ") {
		t.Errorf("in an inline list: actual %v", err)
	}
	_, err := script.Parse("demo.toml", nil)
	assert.Error(t, err, "parsing an empty script")
}
