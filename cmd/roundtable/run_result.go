package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"roundtable/moderator/card"
	"roundtable/rt"
)

// resultFlags contains the flags of `run` that apply to the closed roundtable.
type resultFlags struct {
	RequireApproval bool   `help:"Exit 3 unless the item of --propose is approved."`
	Save            string `placeholder:"DIR" type:"existingdir" help:"Save the decision record in this directory, named after the topic."`
}

// checkApproval returns an exitNotPassed error unless b has an approved item with itemText, as proposed or since revised.
func checkApproval(b *rt.Branch, log rt.Log, itemText string) error {
	for _, e := range log.FilterByKind(rt.EntryItemOpened) {
		if e.Text != itemText {
			continue
		}
		if item := b.Items[e.Item.Number-1]; item.Outcome != rt.Approved {
			return exitError{exitNotPassed, fmt.Errorf("item %d is not approved: its outcome is %s", item.Number, item.Outcome.DisplayName())}
		}
		return nil
	}
	return exitError{exitNotPassed, errors.New("the item is not approved: it was never put to the vote")}
}

// saveRecord writes file into directory and returns its path. If file.Name already exists, it appends id instead of overwriting.
func saveRecord(directory string, file card.File, id rt.BranchID) (string, error) {
	path := filepath.Join(directory, file.Name)
	if _, err := os.Lstat(path); err == nil {
		extension := filepath.Ext(path)
		path = path[:len(path)-len(extension)] + "-" + string(id) + extension
	}
	return path, os.WriteFile(path, []byte(file.Content), 0o644)
}
