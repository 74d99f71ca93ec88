package harness

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"roundtable/internal/testutil/modelfake"
)

// Turn holds the fields that the fake model parses from a prompt.
type Turn struct {
	modelfake.Request
	Name string
	// Task is the prompt's "Your task" section.
	Task string
	// Round is set for a round reply, Item and Version for a vote, and Claims (label to text) for a check.
	Round, Item, Version int
	Claims               map[string]string
}

var (
	participantPattern = regexp.MustCompile(`(?m)^You are (\S+),`)
	roundTaskPattern   = regexp.MustCompile(`(?m)^Round (\d+)\.`)
	voteTaskPattern    = regexp.MustCompile(`(?m)^Vote on item (\d+), version (\d+)`)
	claimPattern       = regexp.MustCompile(`(?m)^(C\d+): (.*)$`)
)

// ParseTurn parses a request to the fake model.
func ParseTurn(r modelfake.Request) Turn {
	t := Turn{Request: r, Name: participantPattern.FindStringSubmatch(r.Prompt)[1], Claims: map[string]string{}}
	_, t.Task, _ = strings.Cut(r.Prompt, "\n## Your task\n")
	if m := roundTaskPattern.FindStringSubmatch(t.Task); m != nil {
		t.Round, _ = strconv.Atoi(m[1])
	}
	if m := voteTaskPattern.FindStringSubmatch(t.Task); m != nil {
		t.Item, _ = strconv.Atoi(m[1])
		t.Version, _ = strconv.Atoi(m[2])
	}
	for _, m := range claimPattern.FindAllStringSubmatch(t.Task, -1) {
		t.Claims[m[1]] = m[2]
	}
	return t
}

// BuildDefaultReply returns a valid reply for the turn, which approves any item, picks option A and supports every claim.
func (t Turn) BuildDefaultReply() string {
	switch {
	case t.Item > 0 && strings.Contains(t.Task, "Pick one option"):
		return "VOTE: A\nREASON: " + t.Name + " sees no harm."
	case t.Item > 0:
		return "VOTE: approve\nREASON: " + t.Name + " sees no harm."
	case len(t.Claims) > 0:
		return t.BuildCheckReply(func(string) string { return "SUPPORT it holds" })
	case t.Round == 0:
		return t.Name + " gives an answer."
	}
	return fmt.Sprintf("%s speaks in round %d.\n\nPOSITION: The view of %[1]s.\nCLAIM 1: A fact from %[1]s.", t.Name, t.Round)
}

// BuildCheckReply returns one line per claim, with the result of checkClaim for the claim's text.
func (t Turn) BuildCheckReply(checkClaim func(claim string) string) string {
	var lines []string
	for label, claim := range t.Claims {
		lines = append(lines, label+": "+checkClaim(claim))
	}
	return strings.Join(lines, "\n")
}

// BuildParticipantConfig returns the TOML for one API engine at url and its participants. Each participant is a name, optionally
// followed by a space and additional TOML.
func BuildParticipantConfig(url string, participants ...string) string {
	config := fmt.Sprintf("[engines.mock]\nbase_url = %q\nmodel = \"mock-1\"\n", url)
	for _, p := range participants {
		name, extraTOML, _ := strings.Cut(p, " ")
		config += fmt.Sprintf("[[participants]]\nname = %q\nengine = \"mock\"\n%s\n", name, extraTOML)
	}
	return config
}

// TurnLog queries the requests that a fake model or engine has received.
type TurnLog struct {
	// Requests returns all requests so far, in arrival order.
	Requests func() []modelfake.Request
}

// FilterTurns returns the requests for which match is true.
func (l TurnLog) FilterTurns(match func(Turn) bool) (found []Turn) {
	for _, r := range l.Requests() {
		if turn := ParseTurn(r); match(turn) {
			found = append(found, turn)
		}
	}
	return found
}

// GetPrompt returns the prompt sent to the participant name in round. It fails the test unless there is exactly one.
func (l TurnLog) GetPrompt(t testing.TB, name string, round int) string {
	t.Helper()
	found := l.FilterTurns(func(turn Turn) bool { return turn.Name == name && turn.Round == round })
	if len(found) != 1 {
		t.Fatalf("%s was called %d times in round %d", name, len(found), round)
	}
	return found[0].Prompt
}

// GetLastPrompt returns the latest prompt sent to the participant name.
func (l TurnLog) GetLastPrompt(name string) string {
	found := l.FilterTurns(func(turn Turn) bool { return turn.Name == name })
	return found[len(found)-1].Prompt
}
