package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/discordfake"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
	"roundtable/internal/testutil/pgtest"
	"roundtable/internal/testutil/slackfake"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestServeShutdownDuringTurnLeaksNoGoroutines(t *testing.T) {
	createSQLitePath := func(t testing.TB) string { return filepath.Join(t.TempDir(), "roundtable.db") }
	for name, database := range map[string]func(testing.TB) string{"sqlite": createSQLitePath, "postgres": pgtest.CreateDatabase} {
		t.Run(name, func(t *testing.T) {
			modelCalls := make(chan struct{}, 8)
			model := modelfake.New(t, func(ctx context.Context, _ modelfake.Request) modelfake.Reply {
				modelCalls <- struct{}{}
				<-ctx.Done()
				return modelfake.Reply{}
			})
			// The Discord library detects a closed connection only at its next heartbeat.
			slack, discord := slackfake.New(t, slackfake.Options{}), discordfake.New(t, discordfake.Options{HeartbeatInterval: time.Second})
			home := harness.NewHome(t, "listen = \"127.0.0.1:0\"\n"+harness.BuildParticipantConfig(model.URL(), "ann")+slack.Config()+discord.Config())
			for _, variable := range slices.Concat(slack.Env(), discord.Env(), []string{"HOME=" + home.Dir, "ROUNDTABLE_DATABASE=" + database(t)}) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			before := goleak.IgnoreCurrent()

			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			done := make(chan error, 1)
			go func() { done <- serveCommand{configFlag{filepath.Join(home.Dir, "roundtable.toml")}}.Run(ctx) }()
			for _, p := range []chat.Platform{slack, discord} {
				p.WaitForBot()
				harness.NewConversation(t, p, "general").StartRoundtable("mia", "Shard orders?")
				<-modelCalls
			}
			stop()
			if err := <-done; err != nil {
				t.Error(err)
			}

			// Idle HTTP connections are process-wide and have a goroutine at each end.
			findLeaks := func() error {
				return goleak.Find(before, goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
					goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"), goleak.IgnoreAnyFunction("net/http.(*conn).serve"))
			}
			for deadline := time.Now().Add(10 * time.Second); findLeaks() != nil; {
				if time.Now().After(deadline) {
					t.Fatal(findLeaks())
				}
			}
		})
	}
}
