// Package card defines platform-independent cards and forms, and builds their Markdown.
package card

import (
	"time"

	"roundtable/rt"
)

// Card is a platform-independent message from the bot.
type Card struct {
	// Speaker is the author name under which a participant's reply is posted. It is empty for other cards.
	Speaker string
	// Body is Markdown and may include model output. Adapters must disable mentions and link previews in it.
	Body string
	// Footer is one short line of plain text.
	Footer string
	// Deadline, if not zero, is displayed after Body in each reader's time zone.
	Deadline time.Time
	// Mentions lists the only users that the card notifies.
	Mentions []rt.Person
	Buttons  []Button
	// File is attached if the card is posted in a thread.
	File *File
}

// FormatTime returns t with the name of its zone, for a display that cannot convert it to the reader's zone.
func FormatTime(t time.Time) string { return t.Format("Mon 2 Jan 2006, 15:04 MST") }

// File is a text attachment.
type File struct {
	Name    string
	Content string
}

// Limits on the length of Card.Buttons and Card.Footer.
const (
	MaxButtons     = 20
	MaxFooterChars = 300
)

// Button runs a command when clicked.
type Button struct {
	Label string // plain text, at most 40 characters, unique on its card
	Style ButtonStyle
	// Action is at most 100 ASCII bytes and unique on its card. A click returns it in command.Input.Action.
	Action string
	// CommandText is the equivalent typed command, for platforms without buttons.
	CommandText string
	// InMenu puts the button in the card's menu. Such buttons follow all others in Card.Buttons.
	InMenu bool
}

// MenuLabel is the label of a card's menu.
const MenuLabel = "More"

// PartitionButtons separates the buttons that are displayed directly from those in the menu.
func PartitionButtons(buttons []Button) (visible, menu []Button) {
	for _, button := range buttons {
		if button.InMenu {
			menu = append(menu, button)
		} else {
			visible = append(visible, button)
		}
	}
	return visible, menu
}

// ButtonStyle is the visual emphasis of a button.
type ButtonStyle int

// ButtonStyle values.
const (
	StyleDefault ButtonStyle = iota
	StylePrimary
	StyleDanger
)

// Form requests the missing arguments of a button's command.
type Form struct {
	Title string // plain text, at most 24 characters
	// Description is plain text that explains the form. It may be long or empty.
	Description string
	Action      string // returned in command.Input.Action, with the fields in command.Input.Values
	Fields      []Field
}

// Field is one multi-line text input. Every field is required.
type Field struct {
	Name         string
	Label        string // at most 45 characters
	InitialValue string
}
