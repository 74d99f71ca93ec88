package rt

import (
	"cmp"
	"fmt"
	"slices"

	"roundtable/internal/sliceutil"
)

// QueuedNote is a moderator's instruction, queued until the current round ends.
type QueuedNote struct {
	Author string `json:"author"`
	Text   string `json:"text"`
	// Seq is the sequence number of its EntryNoteQueued entry, or 0 before that entry exists.
	Seq int `json:"seq,omitempty"`
}

// SteeringNote is the state of a steering note, derived from the log.
type SteeringNote struct {
	// Entry is the entry that first recorded the note.
	Entry
	Number int
	// SteeringRound is the number of the note's own round, or 0 if it has had none.
	SteeringRound int
	Strike        *Override
}

// Label returns the name by which a moderator strikes the note, such as "N2".
func (n SteeringNote) Label() string { return fmt.Sprintf("N%d", n.Number) }

// ListNotes returns every steering note, queued and struck ones included, oldest first.
func (l Log) ListNotes() (notes []SteeringNote) {
	for _, e := range l {
		if e.Kind != EntryNoteQueued && e.Kind != EntrySteeringNote && e.NoteSeq == 0 {
			continue
		}
		if e.NoteSeq == 0 {
			notes = append(notes, SteeringNote{Entry: e, Number: len(notes) + 1})
		}
		switch note := sliceutil.Find(notes, func(n SteeringNote) bool { return n.Seq == cmp.Or(e.NoteSeq, e.Seq) }); e.Kind {
		case EntrySteeringNote:
			note.SteeringRound = e.Round
		case EntryStruck:
			note.Strike = &Override{Actor: e.Author, Reason: e.Text}
		}
	}
	return notes
}

// FindNote returns the note that an EntryNoteQueued, EntrySteeringNote or EntryStruck refers to.
func (l Log) FindNote(e Entry) SteeringNote {
	return *sliceutil.Find(l.ListNotes(), func(n SteeringNote) bool { return n.Seq == cmp.Or(e.NoteSeq, e.Seq) })
}

// StrikeNote removes the note with this number from the queue and from all later prompts. The record keeps it.
func (b *Branch) StrikeNote(actor Person, log Log, number int, reason string) error {
	if err := cmp.Or(b.requireActive(), validateText("reason", reason, MaxReasonChars)); err != nil {
		return err
	}
	notes := log.ListNotes()
	if number > len(notes) {
		return Message{Kind: ErrNoteNotFound, Number: number, Count: len(notes)}
	}
	note := notes[number-1]
	if note.Strike != nil {
		return Message{Kind: ErrAlreadyStruck, Name: note.Label()}
	}
	b.QueuedNotes = slices.DeleteFunc(b.QueuedNotes, func(n QueuedNote) bool { return n.Seq == note.Seq })
	b.appendEntry(Entry{Kind: EntryStruck, Author: actor.Name, NoteSeq: note.Seq, Text: reason})
	return nil
}

// logQueuedNotes posts each queued note that has no entry yet, so that closing the branch does not discard it.
func (b *Branch) logQueuedNotes() {
	for i, note := range b.QueuedNotes {
		if note.Seq == 0 {
			b.QueuedNotes[i].Seq = b.appendEntry(Entry{Kind: EntryNoteQueued, Author: note.Author, Text: note.Text})
		}
	}
}

// flushNotes turns the queued notes into a steering round.
func (b *Branch) flushNotes() {
	if len(b.QueuedNotes) == 0 {
		return
	}
	b.Round = Round{Number: b.Round.Number + 1, Kind: SteeringRound}
	for _, note := range b.QueuedNotes {
		b.appendEntry(Entry{Kind: EntrySteeringNote, Author: note.Author, Text: note.Text, NoteSeq: note.Seq})
	}
	b.QueuedNotes = nil
}
