package command

import (
	"fmt"
	"strings"

	"roundtable/rt"
)

// Target identifies the state that a button applies to. Zero fields are not validated.
type Target struct {
	Branch  rt.BranchID
	Round   int
	Version int // version of the command's item
	// ClaimID is the claim that prefills a steering note.
	ClaimID int
	// PendingInputID identifies the stored, rejected input that the button resumes.
	PendingInputID string
}

const actionFormat = "%s %d %d %d %s "

// EncodeAction serializes t and a command line, which may be partial, into a Button.Action.
func (t Target) EncodeAction(line string) string {
	return fmt.Sprintf(actionFormat, "b"+t.Branch, t.Round, t.Version, t.ClaimID, "h"+t.PendingInputID) + line
}

// DecodeAction is the inverse of Target.EncodeAction. It returns zero values if action is malformed.
func DecodeAction(action string) (t Target, line string) {
	parts := strings.SplitN(action, " ", 6)
	var branch, pendingInputID string
	if _, err := fmt.Sscanf(action, actionFormat, &branch, &t.Round, &t.Version, &t.ClaimID, &pendingInputID); err != nil || len(parts) < 6 {
		return Target{}, ""
	}
	t.Branch, t.PendingInputID = rt.BranchID(branch[1:]), pendingInputID[1:]
	return t, parts[5]
}
