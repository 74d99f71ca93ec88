package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"roundtable/store"
)

// accessWriteOK is W_OK of access(2).
const accessWriteOK = 2

func (s configChecker) checkDatabase(ctx context.Context) checkResult {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	if address, err := url.Parse(s.Database); err == nil && store.IsPostgres(s.Database) {
		return s.checkSchema(ctx, "PostgreSQL at "+address.Host+address.Path,
			"check that the server runs, and the user, password, name and sslmode in the database's URL")
	}

	const fix = "set database to a SQLite file that this user can write, in a folder that it can write"
	summary := "SQLite at " + s.Database
	// SQLite writes its WAL in the same directory.
	for _, path := range []string{filepath.Dir(s.Database), s.Database} {
		switch err := syscall.Access(path, accessWriteOK); {
		case path == s.Database && errors.Is(err, fs.ErrNotExist):
			return newCheckResult(summary + ", which is created on first use")
		case err != nil:
			return newCheckResult(summary, fmt.Errorf("%w: %s", &os.PathError{Op: "write to", Path: path, Err: err}, fix))
		}
	}
	return s.checkSchema(ctx, summary, fix)
}

// checkSchema applies no migration, because an older bot may be running on the database.
func (s configChecker) checkSchema(ctx context.Context, summary, fix string) checkResult {
	db, err := store.OpenUnmigrated(ctx, s.Database)
	if errors.Is(err, store.ErrNewerSchema) {
		return newCheckResult(summary, err)
	} else if err != nil {
		return newCheckResult(summary, fmt.Errorf("%w: %s", err, fix))
	}
	defer db.Close()
	switch {
	case db.SchemaVersion == 0:
		return newCheckResult(summary + ", where the tables are created on first use")
	case db.SchemaVersion < db.SupportedSchemaVersion:
		return checkResult{summary: summary, note: fmt.Sprintf("serve and run upgrade it from schema version %d to %d on first use: stop older bots and make a backup first",
			db.SchemaVersion, db.SupportedSchemaVersion)}
	}
	// Unlike store.OpenUnmigrated, openDatabase also checks that PostgreSQL accepts LISTEN.
	listenerDB, err := openDatabase(ctx, s.Config)
	if err != nil {
		return newCheckResult(summary, err)
	}
	return newCheckResult(summary, listenerDB.Close())
}
