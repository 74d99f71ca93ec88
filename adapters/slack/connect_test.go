package slack_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/slack"
	"roundtable/bot/relay"
	"roundtable/internal/testutil/slackfake"
	"roundtable/moderator/command"
	"roundtable/rt"
)

func TestInvalidTokenErrorNamesItsSetting(t *testing.T) {
	t.Parallel()
	fake := slackfake.New(t, slackfake.Options{})
	for _, token := range []string{"", "xoxb-wrong", slackfake.AppToken} {
		config := newConfig(t, fake, 1)
		config.BotToken = token
		_, err := slack.New(t.Context(), config)
		require.ErrorContains(t, err, "SLACK_BOT_TOKEN")
	}
	for _, token := range []string{"xapp-wrong", slackfake.BotToken} {
		config := newConfig(t, fake, 1)
		config.AppToken = token
		err := must(slack.New(t.Context(), config))(t).Listen(t.Context(), nil)
		require.ErrorContains(t, err, "SLACK_APP_TOKEN")
		if text := err.Error(); strings.Contains(text, token) || strings.Contains(text, "SLACK_BOT_TOKEN") {
			t.Errorf("error contains the token value or names SLACK_BOT_TOKEN: %v", err)
		}
	}
}

func TestRevokedTokenStopsTheBot(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		f.SendCommand("mia", generalChannel, "status")
		assert.Nil(t, f.adapter.CheckReady())
		f.RevokeToken()
		if f.url == "" {
			require.ErrorContains(t, <-f.listenResult, "SLACK_BOT_TOKEN")
		}
		_, err := f.tryPost(generalChannel, relay.Message{Key: "a", Text: "hello"})
		assertErrorKind(t, err, relay.Unauthorized, "SLACK_BOT_TOKEN")
		require.ErrorContains(t, f.adapter.CheckReady(), "SLACK_BOT_TOKEN")
	})
}

func TestDroppedOrUnresponsiveSocketReconnects(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{}, func(a *slack.Adapter) { a.SetPingTimeout(time.Second) })
	for _, breakSockets := range []func(){f.DropSockets, f.SilenceSockets} {
		breakSockets()
		f.SendCommand("mia", generalChannel, "status")
		f.takeInputs(1)
		assert.Nil(t, f.adapter.CheckReady())
	}
}

func TestReconnectsAreRateLimitedAndReportNotReady(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{RateLimitMultiplier: 0.01})
	for range 2 {
		f.DropSockets()
		f.SendCommand("mia", generalChannel, "status")
	}
	f.DropSockets()
	var readyCount, notReadyCount int
	for tick := time.Tick(10 * time.Millisecond); notReadyCount < 20; <-tick {
		if f.adapter.CheckReady() != nil {
			notReadyCount++
		} else if readyCount++; notReadyCount > 0 || readyCount > 500 {
			t.Fatalf("the fourth dial was not rate limited: %d polls ready, %d not ready", readyCount, notReadyCount)
		}
	}
}

func TestListenReturnsNilOnCancellation(t *testing.T) {
	t.Parallel()
	fake := slackfake.New(t, slackfake.Options{})
	adapter := must(slack.New(t.Context(), newConfig(t, fake, 1)))(t)
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- adapter.Listen(ctx, nil) }()
	fake.WaitForBot()
	cancel()
	assert.Nil(t, <-stopped)
	require.ErrorContains(t, adapter.CheckReady(), "not connected")
}

func TestHandlerAcceptsOnlySignedRequests(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{HTTP: true})
	command := "command=/roundtable&text=close&user_name=mia&user_id=U1&team_id=" + slackfake.TeamID
	oversizedBody, now := command+strings.Repeat("x", 1<<20), time.Now()
	for name, c := range map[string]struct {
		body   string
		header http.Header
		status int
	}{
		"unsigned":  {command, http.Header{}, http.StatusUnauthorized},
		"altered":   {command, slackfake.SignRequest("text=status", now), http.StatusUnauthorized},
		"stale":     {command, slackfake.SignRequest(command, now.Add(-6*time.Minute)), http.StatusUnauthorized},
		"large":     {oversizedBody, slackfake.SignRequest(oversizedBody, now), http.StatusRequestEntityTooLarge},
		"malformed": {"payload={", slackfake.SignRequest("payload={", now), http.StatusBadRequest},
		"probe":     {"ssl_check=1", slackfake.SignRequest("ssl_check=1", now), http.StatusOK},
		"signed":    {command, slackfake.SignRequest(command, now), http.StatusOK},
	} {
		request, response := httptest.NewRequest(http.MethodPost, "/slack", strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header = c.header
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		if f.adapter.Handler(f).ServeHTTP(response, request); response.Code != c.status {
			t.Errorf("%s: status %d, expected %d", name, response.Code, c.status)
		}
	}
	f.takeInputs(1)
}

func TestManifestHasNoUnusedScopes(t *testing.T) {
	forEachTransport(t, func(t *testing.T, f *fixture) {
		f.RemoveBot("general")
		f.ShareExternally("general")
		f.MakePrivate("secret")
		f.InviteBot("secret")
		f.SendCommand("mia", generalChannel, "a topic")
		for _, channel := range []string{"general", "secret", slackfake.DM("mia").Channel} {
			thread := f.createThread(channel)
			assert.Equal(t, channel == "general", must(f.adapter.IsExternallyShared(t.Context(), f.toLocation(thread)))(t))
			f.SendCommand("raj", thread, "next")
			f.postMessage(thread, relay.Message{Key: "a", Speaker: "ann", Text: "hello"})
			file := must(f.tryPost(thread, relay.Message{Key: "b", File: &relay.File{Name: "b.md", Content: "whole"}}))(t)
			must(f.adapter.FetchAttachment(t.Context(), command.Attachment{Ref: string(file)}))(t)
		}
		_, err := f.adapter.ListGroupMembers(t.Context(), rt.Location{}, "S0")
		assert.ErrorContains(t, err, "deleted")
		assert.Equal(t, []string{}, f.UnusedScopes())
	})
}

func TestHTTPManifestUsesOneRequestURL(t *testing.T) {
	assert.Equal(t, 3, strings.Count(slack.BuildManifest("https://bot.test/"), `url": "https://bot.test/slack"`))
}

func TestMissingScopeIsAnAuthorizationError(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{Manifest: strings.NewReplacer(`"chat:write.customize",`, "", `"users:read"`, `"pins:read"`).Replace(slack.BuildManifest(""))})
	thread := f.createThread("general")
	_, err := f.tryPost(thread, relay.Message{Key: "a", Speaker: "ann", Text: "hello"})
	assertErrorKind(t, err, relay.Unauthorized, "roundtable manifest slack")

	f.SendComment("mia", thread, "still heard")
	assert.Equal(t, f.UserID("mia"), f.takeInputs(1)[0].Actor.Name)
	assert.Equal(t, 2, len(f.Rejections()))
}

func TestDiagnoseReportsRemediationsAndConsumesNoEvents(t *testing.T) {
	t.Parallel()
	f := startFixture(t, slackfake.Options{})
	assert.Equal(t, 0, len(f.adapter.Diagnose(t.Context())))
	for range 10 {
		f.SendCommand("mia", generalChannel, "status")
	}
	f.takeInputs(10)

	outdatedApp := slackfake.New(t, slackfake.Options{Manifest: strings.NewReplacer(`"files:read",`, "", `"commands",`, "").Replace(slack.BuildManifest(""))})
	config := newConfig(t, outdatedApp, 1)
	config.AppToken = "xapp-wrong"
	problems := must(slack.New(t.Context(), config))(t).Diagnose(t.Context())
	if len(problems) != 2 {
		t.Fatalf("expected 2 problems, actual %v", problems)
	}
	require.ErrorContains(t, problems[0], "lacks commands, files:read: paste")
	require.ErrorContains(t, problems[1], "SLACK_APP_TOKEN was refused (invalid_auth): generate")

	config = newConfig(t, f.Slack, 1)
	config.AppToken, config.SigningSecret = "", ""
	require.ErrorContains(t, must(slack.New(t.Context(), config))(t).Diagnose(t.Context())[0], "set SLACK_APP_TOKEN")
}
