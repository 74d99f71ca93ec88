package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pressly/goose/v3"

	"roundtable/migrations"
)

// ErrNewerSchema indicates that a later version has migrated the database.
var ErrNewerSchema = errors.New("upgrade roundtable")

// loadSchemaVersions sets db.SchemaVersion and db.SupportedSchemaVersion. It returns an error if the former is greater.
func (db *DB) loadSchemaVersions(ctx context.Context) (*goose.Provider, error) {
	files, err := fs.Sub(migrations.Files, db.migrationDir)
	if err != nil {
		return nil, err
	}
	provider, err := goose.NewProvider(db.gooseDialect, db.writer.DB.DB, files,
		append(db.gooseOptions, goose.WithGoMigrations(migrations.NewFormat2(db.gooseDialect)))...)
	if err != nil {
		return nil, err
	}
	s := db.newReadSession(ctx)
	if queryRow[bool](s, db.versionTableExistsQuery) {
		db.SchemaVersion = queryRow[int](s, `SELECT COALESCE(MAX(version_id), 0) FROM goose_db_version`)
	}
	if db.SupportedSchemaVersion = len(provider.ListSources()); db.SchemaVersion > db.SupportedSchemaVersion {
		return nil, fmt.Errorf("database schema version %d is newer than the supported version %d: %w", db.SchemaVersion, db.SupportedSchemaVersion, ErrNewerSchema)
	}
	return provider, s.err
}

func (db *DB) migrateSchema(ctx context.Context) error {
	if db.sqlitePath != "" {
		// goose has no lock for SQLite, and two processes may start concurrently. Locking the directory avoids leaving a lock file.
		dir, err := os.Open(filepath.Dir(db.sqlitePath))
		if err != nil {
			return err
		}
		defer dir.Close()
		if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
			return fmt.Errorf("locking %s: %w", dir.Name(), err)
		}
	}
	provider, err := db.loadSchemaVersions(ctx)
	if err != nil {
		return err
	}
	if db.sqlitePath != "" && db.SchemaVersion > 0 && db.SchemaVersion < db.SupportedSchemaVersion {
		// An older bot process that has the SQLite file locked would fail after the migration.
		lockFile, err := db.acquireFileLock()
		if err != nil {
			return fmt.Errorf("upgrading from schema version %d: %w", db.SchemaVersion, err)
		}
		defer lockFile.Close()
	}
	db.SchemaVersion = db.SupportedSchemaVersion
	_, err = provider.Up(ctx)
	return err
}
