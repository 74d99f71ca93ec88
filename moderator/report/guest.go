package report

import (
	"encoding/json"
	"fmt"

	"roundtable/rt"
	"roundtable/rt/summary"
)

// Invitation holds the join instructions that a moderator gives to a terminal agent.
type Invitation struct {
	URL    string `json:"url"`
	Code   string `json:"code"`
	Prompt string `json:"prompt"`
}

// GuestView is the body of every response to a guest.
type GuestView struct {
	YourTurn bool      `json:"your_turn"`
	TurnID   rt.TurnID `json:"turn_id,omitempty"`
	Prompt   string    `json:"prompt,omitempty"`
	// AnswerSchema is the JSON schema of the turn's answer, if it has one. Marker lines are accepted too.
	AnswerSchema json.RawMessage `json:"answer_schema,omitempty"`
	// Receipt is set in the response to a reply or a ballot.
	Receipt *Receipt `json:"recorded,omitempty"`
	// OpenItems lists the items that lack this guest's ballot.
	OpenItems    []OpenItem `json:"open_items"`
	WorkComplete bool       `json:"work_complete"`
	// Outcome is set if WorkComplete is true.
	Outcome *GuestOutcome `json:"outcome,omitempty"`
	// NextStep describes the guest's next API call. Agents stop polling if it is absent.
	NextStep string `json:"next"`
}

// OpenItem is one version of an item.
type OpenItem struct {
	Number  int    `json:"number"`
	Version int    `json:"version"`
	Text    string `json:"text"`
	// Options is set for a choice, on which a ballot is a letter: "A" is Options[0].
	Options []string `json:"options,omitempty"`
}

// GuestOutcome is the result of a roundtable that has ended.
type GuestOutcome struct {
	Items []FinalItem `json:"items"`
	// LeadingAnswers holds the answer with the most backers, or all of them in a tie.
	LeadingAnswers []LeadingAnswer `json:"leading_answers"`
}

// FinalItem is the last version of an item, with its outcome.
type FinalItem struct {
	OpenItem
	Outcome rt.Outcome `json:"outcome"`
	Chosen  string     `json:"chosen,omitempty"`
}

// LeadingAnswer is a proposal or a position, with the participants who back it.
type LeadingAnswer struct {
	Text    string   `json:"text"`
	Backers []string `json:"backers"`
}

// NewGuestOutcome returns the outcome of b.
func NewGuestOutcome(b *rt.Branch, log rt.Log) *GuestOutcome {
	s := summary.Build(b, log)
	return &GuestOutcome{
		Items: mapSlice(b.Items, func(i rt.Item) FinalItem {
			return FinalItem{OpenItem{i.Number, i.Version, i.Text, i.Options}, i.Outcome, i.Chosen}
		}),
		LeadingAnswers: mapSlice(s.Answers[:min(len(s.Answers), 1+len(s.Tied))], func(a summary.Answer) LeadingAnswer {
			return LeadingAnswer{a.Text, a.Backers}
		}),
	}
}

// NewGuestView returns the current state of guest. prompt is non-empty if guest has a running turn.
func NewGuestView(b *rt.Branch, guest *rt.ParticipantState, prompt string) GuestView {
	v := GuestView{OpenItems: []OpenItem{}, WorkComplete: b.IsGuestDone(guest), Prompt: prompt}
	for _, item := range b.ListItemsAwaitingBallot(guest) {
		v.OpenItems = append(v.OpenItems, OpenItem{item.Number, item.Version, item.Text, item.Options})
	}
	switch turn := b.FindActiveTurn(guest); {
	case v.WorkComplete:
		v.NextStep = "The roundtable has ended and your work is complete. Stop calling, and tell your user the outcome."
	case prompt != "":
		v.YourTurn, v.TurnID, v.AnswerSchema = true, turn.ID, b.GetAnswerForm(*turn).Schema()
		v.NextStep = formatTurnInstruction(b, turn)
	case turn != nil && turn.ParseError != "":
		v.NextStep = "Your answer could not be used: " + turn.ParseError + ". Call wait_turn now to be asked once more."
	case turn == nil && len(v.OpenItems) > 0:
		v.NextStep = "Call vote for each of open_items, with its number and version. Then call wait_turn."
	default:
		v.NextStep = "The roundtable goes on. Call wait_turn now; do not stop until work_complete is true."
	}
	return v
}

func formatTurnInstruction(b *rt.Branch, turn *rt.Turn) string {
	deadline := turn.Deadline
	if b.RunState == rt.Paused && b.GraceDeadline.Before(deadline) {
		deadline = b.GraceDeadline
	}
	voteHint := ""
	if turn.Purpose == rt.PurposeVote {
		voteHint = fmt.Sprint(", or by calling vote on item ", turn.Item)
	}
	return fmt.Sprintf("It is your turn. Answer the prompt by calling speak with turn_id %d%s, before %s. Then call wait_turn.",
		turn.ID, voteHint, deadline.UTC().Format("15:04:05 MST"))
}
