package rt

// Preview is the partial output of a running turn. It is not stored in the log.
type Preview struct {
	// Activity is a short status, such as "reading db/orders.go". It is empty while the model generates text.
	Activity string
	// Tail is a suffix of the text generated so far.
	Tail string
}

// AllowsPreview reports whether the turn's partial text may be displayed. Checks and ballots are hidden until tallied.
func (t Turn) AllowsPreview() bool { return t.Purpose != PurposeCheck && t.Purpose != PurposeVote }
