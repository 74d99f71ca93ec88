package main

import (
	"context"
	"errors"
	"fmt"

	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/store"
)

type exportCommand struct {
	configFlag
	JSON bool   `help:"Print the whole transcript as JSON."`
	ID   string `arg:"" help:"The roundtable's id, as its record and the list command show it."`
}

func (c exportCommand) Run(ctx context.Context) error {
	db, err := c.openExistingDatabase(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	b, err := db.GetBranch(ctx, rt.BranchID(c.ID))
	if errors.Is(err, store.ErrNotFound) {
		return newUsageError(err)
	} else if err != nil {
		return err
	}
	return printExport(ctx, db, b, c.JSON)
}

func printExport(ctx context.Context, db *store.DB, b *rt.Branch, asJSON bool) error {
	log, err := db.ReadLog(ctx, b)
	if err == nil {
		_, err = fmt.Print(render.ExportFile(b, log, asJSON).Content)
	}
	return err
}
