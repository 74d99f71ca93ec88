// Package e2e tests the built binary end to end through its user interfaces.
package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/discordfake"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
	"roundtable/internal/testutil/pgtest"
	"roundtable/internal/testutil/slackfake"
)

var (
	updateGolden = flag.Bool("update", false, "rewrite the golden files")
	showThreads  = flag.Bool("threads", false, "with -v, print each conversation")
)

func TestMain(m *testing.M) {
	// These tests mostly wait for another process, so more of them can run at once than there are cores.
	_ = flag.Set("test.parallel", "6")
	os.Exit(harness.RunTests(m))
}

// fakePlatform is a chat.Platform with the fault injection methods that both fakes implement.
type fakePlatform interface {
	chat.Platform
	CreateGroup(name string, members ...string)
	RedeliverLastEvent()
	DropNextResponse()
	RejectNextPosts(n int)
	DeleteThread(chat.Location)
	LockThread(chat.Location)
	RemoveBot(channel string)
	DropSockets()
	RevokeToken()
	RateLimitedCount() int
}

// rateLimitMultiplier scales the fake platforms' rate limits.
const rateLimitMultiplier = 200

func newSlack(t *testing.T) *slackfake.Slack {
	return slackfake.New(t, slackfake.Options{RateLimitMultiplier: rateLimitMultiplier})
}

func newDiscord(t *testing.T) *discordfake.Fake {
	return discordfake.New(t, discordfake.Options{RateLimitMultiplier: rateLimitMultiplier})
}

// runOnBothPlatforms calls run in parallel subtests for Slack and Discord.
func runOnBothPlatforms(t *testing.T, run func(*testing.T, fakePlatform)) {
	runOnBothPlatformsAtRate(t, rateLimitMultiplier, run)
}

// runOnBothPlatformsAtRate is runOnBothPlatforms with the rate limits scaled by multiplier.
func runOnBothPlatformsAtRate(t *testing.T, multiplier float64, run func(*testing.T, fakePlatform)) {
	t.Parallel()
	t.Run("slack", func(t *testing.T) {
		t.Parallel()
		run(t, slackfake.New(t, slackfake.Options{RateLimitMultiplier: multiplier}))
	})
	t.Run("discord", func(t *testing.T) {
		t.Parallel()
		run(t, discordfake.New(t, discordfake.Options{RateLimitMultiplier: multiplier}))
	})
}

// botOptions configures the bot under test, its participants and their replies.
type botOptions struct {
	// participants has the format of harness.BuildParticipantConfig. The default is ann, bob and cy.
	participants []string
	// replyText returns the reply to a turn. If it is nil or returns "", the default reply is used.
	replyText func(context.Context, harness.Turn) string
	// reply returns a full model response. If it returns nil, replyText is used.
	reply func(context.Context, harness.Turn) *modelfake.Reply
	// topLevelTOML precedes the config's tables, engineTOML extends the mock engine's table, and tablesTOML is appended.
	topLevelTOML, engineTOML, tablesTOML string
	env                                  []string
}

// newPostgresOptions returns the options of a bot on a new PostgreSQL database.
func newPostgresOptions(t *testing.T) botOptions {
	return botOptions{env: []string{"ROUNDTABLE_DATABASE=" + pgtest.CreateDatabase(t)}}
}

// twoParticipants is a participant list whose default mode is deliberative.
var twoParticipants = []string{"ann", "bob"}

// buildScriptedConfig returns the TOML for standby participants with the given names that replay script.
func buildScriptedConfig(t *testing.T, script string, names ...string) string {
	path := filepath.Join(t.TempDir(), "script.toml")
	require.NoError(t, os.WriteFile(path, []byte(script), 0o600))
	config := fmt.Sprintf("[engines.script]\nfile = %q\n", path)
	for _, name := range names {
		config += fmt.Sprintf("[[participants]]\nname = %q\nengine = \"script\"\nstandby = true\n", name)
	}
	return config
}

// fixture is a running bot, its fake model, and the channel #general.
type fixture struct {
	*harness.Conversation
	harness.TurnLog
	bot   *harness.Server
	home  *harness.Home
	model *modelfake.Server
}

func (c botOptions) startModel(t *testing.T) *modelfake.Server {
	return modelfake.New(t, func(ctx context.Context, r modelfake.Request) modelfake.Reply {
		turn := harness.ParseTurn(r)
		if c.reply != nil {
			if reply := c.reply(ctx, turn); reply != nil {
				return *reply
			}
		}
		if c.replyText != nil {
			if text := c.replyText(ctx, turn); text != "" {
				return modelfake.Reply{Text: text}
			}
		}
		return modelfake.Reply{Text: turn.BuildDefaultReply()}
	})
}

func (c botOptions) newFixture(t *testing.T, platforms ...chat.Platform) *fixture {
	if c.participants == nil {
		c.participants = []string{"ann", "bob", "cy"}
	}
	model := c.startModel(t)
	participantConfig := strings.Replace(harness.BuildParticipantConfig(model.URL(), c.participants...), "[[participants]]", c.engineTOML+"\n[[participants]]", 1)
	config, env := "listen = \"127.0.0.1:0\"\n"+c.topLevelTOML+"\n"+participantConfig+c.tablesTOML+"\n", slices.Clone(c.env)
	for _, p := range platforms {
		config, env = config+p.Config()+"\n", append(env, p.Env()...)
	}
	home := harness.NewHome(t, config)
	home.Env = env
	return &fixture{TurnLog: harness.TurnLog{Requests: model.Requests}, home: home, model: model}
}

func (c botOptions) startBot(t *testing.T, platforms ...chat.Platform) *fixture {
	fixture := c.newFixture(t, platforms...)
	fixture.bot = fixture.home.StartServer()
	for _, p := range slices.Backward(platforms) {
		p.WaitForBot()
		fixture.Conversation = harness.NewConversation(t, p, "general")
	}
	if *showThreads {
		t.Cleanup(func() { t.Log("\n" + harness.FormatTranscript(fixture.ListAllMessages())) })
	}
	return fixture
}

// goldenNormalizers replace nondeterministic values, and token counts, which change with any edit to the prompts.
var goldenNormalizers = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`\(<?http[^)]*\)`), "(URL)"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d`), "DATE"},
	{regexp.MustCompile(`(roundtable|id) [a-z2-7]{10}\b`), "$1 ID"},
	{regexp.MustCompile(`[\d,]+ tokens( \(cost unknown\))?`), "N tokens"},
	{regexp.MustCompile(`channels = \["\w+"\]`), `channels = ["CHANNEL"]`},
	{regexp.MustCompile(`(?m) +$`), ""},
}

func assertGolden(t *testing.T, name, actual string) {
	t.Helper()
	for _, v := range goldenNormalizers {
		actual = v.pattern.ReplaceAllString(actual, v.replacement)
	}
	path := "testdata/" + name + ".golden"
	if *updateGolden {
		require.NoError(t, os.WriteFile(path, []byte(actual), 0o600))
	}
	if expected, _ := os.ReadFile(path); actual != string(expected) {
		t.Errorf("the thread differs from %s; run with -update and read the diff. It is:\n%s", path, actual)
	}
}
