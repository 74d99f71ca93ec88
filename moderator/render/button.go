package render

import (
	"cmp"
	"fmt"
	"strings"

	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// newButton returns a button for a formatted command line. A click opens a form for any missing arguments.
func newButton(t command.Target, label string, style card.ButtonStyle, format string, args ...any) card.Button {
	line := fmt.Sprintf(format, args...)
	b := card.Button{Label: reply.Truncate(label, 40), Style: style, Action: t.EncodeAction(line), CommandText: line}
	if c, err := command.Parse(command.Input{Action: b.Action}, command.ParseContext{}); err == nil {
		for _, arg := range c.MissingArgs {
			b.CommandText += " " + strings.ToUpper(arg.Name)
		}
	}
	return b
}

// newBranchTarget returns a target that never becomes stale.
func (rc Context) newBranchTarget() command.Target { return command.Target{Branch: rc.Branch.ID} }

// newRoundTarget returns a target that becomes stale when a round after round starts.
func (rc Context) newRoundTarget(round int) command.Target {
	return command.Target{Branch: rc.Branch.ID, Round: cmp.Or(round, roundZeroSentinel)}
}

// newItemVersionTarget returns a target that becomes stale when item is revised.
func (rc Context) newItemVersionTarget(item rt.Item) command.Target {
	return command.Target{Branch: rc.Branch.ID, Version: item.Version}
}

// roundZeroSentinel encodes round 0 in Target.Round, where 0 means any round.
const roundZeroSentinel = -1

// maxVisibleButtons is the number of buttons that a moderator prompt card displays outside its menu.
const maxVisibleButtons = 4

// arrangeButtons makes the first button the only primary one, and moves those after maxVisibleButtons to the menu.
func arrangeButtons(buttons []card.Button) []card.Button {
	for i := range buttons {
		buttons[i].InMenu = i >= maxVisibleButtons
		if i == 0 {
			buttons[i].Style = card.StylePrimary
		}
	}
	return buttons
}

// newDetailsButton returns the button for the details of subject: an item's number, a claim's label, or "" for the whole branch.
func (rc Context) newDetailsButton(subject string) card.Button {
	return newButton(rc.newBranchTarget(), "Details", card.StyleDefault, "%s", strings.TrimSpace("details "+subject))
}
