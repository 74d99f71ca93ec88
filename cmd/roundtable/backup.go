package main

import (
	"context"
	"fmt"
)

type backupCommand struct {
	configFlag
	File string `arg:"" type:"path" help:"The new file to write."`
}

func (c backupCommand) Run(ctx context.Context) error {
	db, err := c.openExistingDatabase(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.Backup(ctx, c.File); err != nil {
		return err
	}
	_, err = fmt.Println("Saved a copy of the database as", c.File)
	return err
}
