package rt

import "slices"

// PurgedPlaceholder replaces text that the retention policy has deleted.
const PurgedPlaceholder = "(This text was removed by the retention setting.)"

// PurgeText replaces e.Text if no decision record uses it, and reports whether e changed. Positions, claims, ballots, steering
// notes and comments are retained.
func (e *Entry) PurgeText() bool {
	if e.Text == PurgedPlaceholder || !slices.Contains([]EntryKind{EntryDocument, EntryInheritedReply, EntryQuestion, EntryReply, EntryRawReply, EntryPatch}, e.Kind) {
		return false
	}
	e.Text, e.Document = PurgedPlaceholder, DocumentContent{}
	return true
}
