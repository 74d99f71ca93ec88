package clis

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/slackfake"
)

// newShardingModel serves every role. As the author it first sets shards to 0, and as the reviewer it fails that change.
func newShardingModel(t *testing.T, a agentCLI) *mockModel {
	var edits atomic.Int32
	return newModelFunc(t, func(_ int, body string) modelReply {
		switch bodyContains := func(text string) bool { return strings.Contains(body, text) }; {
		case bodyContains("Implement it by editing"):
			old, text := "const shards = 1", "const shards = 0"
			if bodyContains("Nothing can be stored") {
				old, text = text, "const shards = 2"
			}
			return []modelReply{
				{text: "Reading.", calls: []toolCall{a.readFile("db/orders.go")}},
				{text: "Editing.", calls: []toolCall{a.editLine("db/orders.go", old, text)}},
				{text: "It now reads: " + text},
			}[(edits.Add(1)-1)%3]
		case bodyContains("Vote on item"):
			return modelReply{text: "VOTE: approve\nREASON: It is time."}
		case bodyContains("Review the diff") && bodyContains("+const shards = 0"):
			return modelReply{text: "CLAIM 1: Nothing can be stored: db/orders.go:3\nPOSITION: It breaks writes.\nVERDICT: fail"}
		case bodyContains("Review the diff"):
			return modelReply{text: "POSITION: It does as planned.\nVERDICT: pass"}
		case bodyContains("+const shards = 0"):
			return modelReply{text: "C1: SUPPORT there are no shards"}
		case bodyContains("+const shards = 2"):
			return modelReply{text: "C1: REFUTE there are two now"}
		}
		return modelReply{text: "POSITION: Shard."}
	})
}

func TestACLIImplementsADecisionAndReworksItUntilItPasses(t *testing.T) {
	requireCLI(t, "claude")
	t.Parallel()
	a := agents[0]
	repo, slack := harness.NewRepo(t, map[string]string{"db/orders.go": "package db\n\nconst shards = 1\n"}), slackfake.New(t, slackfake.Options{RateLimitMultiplier: 200})
	repo.RunGit("clone", "-q", "--bare", ".", "../remote.git")
	repo.RunGit("remote", "add", "origin", filepath.Join(repo.Dir, "../remote.git"))
	refs := repo.RunGit("for-each-ref") + repo.RunGit("ls-remote", "origin")

	c := a.newConfig(t, newShardingModel(t, a))
	home := t.TempDir()
	writeFiles(t, home, map[string]string{"roundtable.toml": fmt.Sprintf(`listen = "127.0.0.1:0"
		participants = [{name = "ann"}]
		engines.cli = {kind = %q, command = %q, model = %q, base_url = %q, api_key_env = "MOCK_KEY"}
		projects.shop = {path = %q, channels = [%q], implement = true}
		%s`, a.Name, c.Command, c.Model, c.BaseURL, repo.Dir, slack.ChannelID("general"), slack.Config())})
	serve := exec.Command(filepath.Join(os.Getenv(isolatedDirEnv), "roundtable"), "serve")
	serve.Dir, serve.Env, serve.Stderr = home, slices.Concat(os.Environ(), slack.Env(), []string{"MOCK_KEY=" + dummyKey}), t.Output()
	harness.StartCommand(t, serve)
	slack.WaitForBot()

	general := harness.NewConversation(t, slack, "general")
	roundtable := general.StartRoundtable("mia", "Should we shard the orders database?")
	roundtable.ExpectMessage("Over to you")
	roundtable.SendAndExpect("mia", "propose Use two shards", "Item 1 waits for mia")
	roundtable.ClickButton("mia", roundtable.SendAndExpect("mia", "vote approve", "Item 1: approved"), "Implement item 1")
	implementation := general.ExpectThread("Implementation")
	implementation.ExpectMessage("It now reads: const shards = 0")
	general.ExpectThread("Review of").ExpectMessage(": fail", "db/orders.go:3", "1 of 1 citation found")
	implementation.ExpectMessage("It now reads: const shards = 2")
	general.ExpectThread("Review of").ExpectMessage(": pass", "Earlier findings that are fixed")
	implementation.ClickButton("mia", implementation.ExpectMessage("The change passed"), "Adopt")
	roundtable.ExpectMessage("mia adopted the implementation", "It passed its review")

	if currentRefs := repo.RunGit("for-each-ref") + repo.RunGit("ls-remote", "origin") + repo.RunGit("status", "--porcelain"); currentRefs != refs {
		t.Errorf("the checkout or its remote changed:\n%s", currentRefs)
	}
	patches := slices.DeleteFunc(implementation.ListMessages(), func(m chat.Message) bool { return m.FileContent == "" })
	repo.WriteFile("../change.patch", patches[len(patches)-1].FileContent)
	repo.RunGit("am", "../change.patch")
	if actual := repo.RunGit("show", "HEAD:db/orders.go"); actual != "package db\n\nconst shards = 2" {
		t.Errorf("the patch leads to %q", actual)
	}
}
